/*
 * Runs a command inside the Intel lab and carries its streams over Bochs's ports:
 *
 *   LPT1, LPT2  stdout and stderr; unlike a serial port, these have no baud rate
 *   COM2        stdin
 *   COM3        lines from outside: "end BYTES" when stdin ends, "size ROWS COLUMNS"
 *   COM4        the exit status
 *
 * It polls the serial ports with their FIFOs off, because Bochs then holds a byte back until the
 * one before is read. The kernel's driver would lose input to overruns.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/io.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

enum {
	LPT1 = 0x378,
	LPT2 = 0x278,
	COM2 = 0x2f8,
	COM3 = 0x3e8,
	COM4 = 0x2e8
};
enum {
	LPT_CONTROL = 2,
	LPT_SELECTED = 0x0c,
	LPT_STROBE = 1
};
enum {
	LINE_CONTROL = 3,
	DIVISOR_LATCH = 0x80,
	EIGHT_BITS = 3
};
enum {
	LINE_STATUS = 5,
	RECEIVED = 1,
	ALL_SENT = 0x40
};
enum {
	POLL_MS = 20,
	BYTE_GAP_POLLS = 5000
};

static struct pollfd outputs[2] = { { -1, POLLIN, 0 }, { -1, POLLIN, 0 } };
static int input;
static long long input_passed, input_length = -1;

static void open_serial(int port)
{
	outb(DIVISOR_LATCH, port + LINE_CONTROL);
	outb(1, port);
	outb(0, port + 1);
	outb(EIGHT_BITS, port + LINE_CONTROL);
}

/* Reads until the buffer is full or the line pauses. */
static size_t receive(int port, char *buffer, size_t size)
{
	size_t length = 0;

	for (int polls = 1; polls > 0 && length < size; polls--) {
		if (inb(port + LINE_STATUS) & RECEIVED) {
			buffer[length++] = (char)inb(port);
			polls = BYTE_GAP_POLLS;
		}
	}
	return length;
}

static void send_status(int status)
{
	char text[16];

	snprintf(text, sizeof(text), "%d\n",
		 WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
	for (const char *next = text; *next; next++) {
		outb(*next, COM4);
		while (!(inb(COM4 + LINE_STATUS) & ALL_SENT))
			;
	}
}

static void obey(const char *line)
{
	struct winsize size = { 0 };
	char *rest;

	if (strncmp(line, "end ", 4) == 0) {
		input_length = strtoll(line + 4, NULL, 10);
	} else if (strncmp(line, "size ", 5) == 0) {
		size.ws_row = strtol(line + 5, &rest, 10);
		size.ws_col = strtol(rest, NULL, 10);
		ioctl(input, TIOCSWINSZ, &size);
	}
}

/* Returns whether a line has come. */
static bool read_control(void)
{
	static char line[64];
	static size_t length;

	while (receive(COM3, line + length, 1)) {
		if (line[length] == '\n' || ++length == sizeof(line) - 1) {
			line[length] = '\0';
			length = 0;
			obey(line);
			return true;
		}
		usleep(200);
	}
	return false;
}

/* Returns whether anything moved. */
static bool pass_input(void)
{
	static char buffer[1024];
	static size_t start, end;
	ssize_t written;

	if (input >= 0 && input_passed == input_length) {
		close(input);
		input = -1;
	}
	if (start == end) {
		start = 0;
		end = receive(COM2, buffer, sizeof(buffer));
	}
	written = start < end ? write(input, buffer + start, end - start) : 0;
	if (written <= 0)
		return false;
	start += written;
	input_passed += written;
	return true;
}

static void pass_output(int wait_ms)
{
	char buffer[4096];

	if (poll(outputs, 2, wait_ms) <= 0)
		return;
	for (int stream = 0; stream < 2; stream++) {
		int port = stream ? LPT2 : LPT1;
		ssize_t length;

		if (!outputs[stream].revents)
			continue;
		length = read(outputs[stream].fd, buffer, sizeof(buffer));
		if (length <= 0)
			outputs[stream].fd = -1;
		for (ssize_t i = 0; i < length; i++) {
			outb(buffer[i], port);
			outb(LPT_SELECTED | LPT_STROBE, port + LPT_CONTROL);
			outb(LPT_SELECTED, port + LPT_CONTROL);
		}
	}
}

static pid_t fork_on_terminal(void)
{
	int terminal;
	pid_t child;

	if (openpty(&input, &terminal, NULL, NULL, NULL))
		err(1, "openpty");
	fcntl(input, F_SETFD, FD_CLOEXEC);
	outputs[0].fd = input;
	while (!read_control()) /* the first size */
		usleep(1000);
	child = fork();
	if (child == 0)
		login_tty(terminal);
	else
		close(terminal);
	return child;
}

static pid_t fork_on_pipes(void)
{
	int pipes[3][2];
	pid_t child;

	for (int fd = 0; fd < 3; fd++)
		if (pipe2(pipes[fd], O_CLOEXEC))
			err(1, "pipe");
	input = pipes[0][1];
	outputs[0].fd = pipes[1][0];
	outputs[1].fd = pipes[2][0];
	child = fork();
	for (int fd = 0; fd < 3; fd++) {
		if (child == 0)
			dup2(pipes[fd][fd > 0], fd);
		close(pipes[fd][fd > 0]);
	}
	return child;
}

int main(int argc, char **argv)
{
	pid_t child;
	int status;

	if (argc < 3)
		errx(1, "usage: lab-relay terminal|pipes PROGRAM [ARG...]");
	if (getppid() != 1 || access("/job/command", F_OK))
		errx(1, "only the init of the Intel lab may run this");
	if (ioperm(0, 0x400, 1))
		err(1, "ioperm");
	open_serial(COM2);
	open_serial(COM3);
	open_serial(COM4);

	child = strcmp(argv[1], "terminal") == 0 ? fork_on_terminal() : fork_on_pipes();
	if (child < 0)
		err(1, "fork");
	if (child == 0) {
		ioperm(0, 0x400, 0);
		execv(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	signal(SIGPIPE, SIG_IGN);
	fcntl(input, F_SETFL, O_NONBLOCK);
	while (waitpid(child, &status, WNOHANG) == 0) {
		read_control();
		pass_output(pass_input() ? 0 : POLL_MS);
	}

	/* What the command left running would hold its output open. */
	kill(-1, SIGKILL);
	while (outputs[0].fd >= 0 || outputs[1].fd >= 0)
		pass_output(-1);
	send_status(status);
	return 0;
}
