#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exitgen.h"
#include "host/vcpu_stat.h"

static void report(const struct vm *vm)
{
	for (const struct vcpu *vcpu = vm->vcpus; vcpu < vm->vcpus + vm->plan->vcpus; vcpu++)
		dprintf(STDOUT_FILENO,
			"{\"vm\":%lu,\"pid\":%d,\"tid\":%d,\"vcpu\":%d,\"rounds\":%lu,\"then_rounds\":%lu,\"wall_ns\":%lu,\"cpu_ns\":%lu,\"slept_ns\":%lu,\"worked_ns\":%lu,\"exits\":%lu}\n",
			vm->index, getpid(), vcpu->tid, vcpu->id,
			vcpu->controls->phases[0].rounds_done,
			vcpu->controls->phases[1].rounds_done, vcpu->wall_ns, vcpu->cpu_ns,
			vcpu->slept_ns, vcpu->worked_ns, vcpu_stat(vcpu->fd, "exits"));
}

static int run_here(const struct plan *plan, uint64_t count)
{
	struct vm *vms = calloc(count, sizeof(*vms));

	if (!vms)
		err(1, "calloc");
	for (uint64_t i = 0; i < count; i++)
		vm_create(&vms[i], plan, plan->first_vm + i);
	run_vms(vms, count);
	for (uint64_t i = 0; i < count; i++) {
		if (!plan->quiet)
			report(&vms[i]);
		vm_destroy(&vms[i]);
	}
	free(vms);
	sleep_ns(plan->linger_ns);
	return 0;
}

/* A VM's name is in its arguments, so each child starts anew with its own. */
static void become_child(const struct plan *plan, uint64_t index, int argc, char **argv)
{
	char **arguments = calloc(argc + 4, sizeof(*arguments));
	char *program = realpath("/proc/self/exe", NULL);
	int options = 0;

	while (options < argc && strcmp(argv[options], "--") != 0)
		options++;
	if (!arguments || !program || asprintf(&arguments[options], "--child=%lu", index) < 0 ||
	    asprintf(&arguments[options + 2], "%s-%lu", plan->name ?: "gen", index) < 0)
		err(1, "cannot start a VM");
	memcpy(arguments, argv, options * sizeof(*argv));
	arguments[options + 1] = "--name";
	memcpy(arguments + options + 3, argv + options, (argc - options) * sizeof(*argv));
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	execv(program, arguments);
	err(1, "%s", program);
}

int main(int argc, char **argv)
{
	struct plan plan;
	int status, failed = 0;

	plan_parse(&plan, argc, argv);
	if (plan.child || plan.vms == 1 || plan.one_process)
		return run_here(&plan, plan.child ? 1 : plan.vms);
	for (uint64_t index = 0; index < plan.vms; index++) {
		pid_t pid = fork();

		if (pid < 0)
			err(1, "fork");
		if (!pid)
			become_child(&plan, index, argc, argv);
	}
	while (wait(&status) > 0)
		failed |= status != 0;
	return failed;
}
