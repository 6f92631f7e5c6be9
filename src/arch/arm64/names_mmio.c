/* The GIC's registers, and the devices of QEMU's machine "virt". */
#include "arch/arm64/isa.h"

#define WORDS(first, size, name) NAME_RANGE(first, (first) + (size)-1, name "*", .stride = 4)

/* clang-format off */
#define STATE_OF_INTERRUPTS \
	WORDS(0x80, 0x80, "IGROUPR"), \
	WORDS(0x100, 0x80, "ISENABLER"), \
	WORDS(0x180, 0x80, "ICENABLER"), \
	WORDS(0x200, 0x80, "ISPENDR"), \
	WORDS(0x280, 0x80, "ICPENDR"), \
	WORDS(0x300, 0x80, "ISACTIVER"), \
	WORDS(0x380, 0x80, "ICACTIVER"), \
	WORDS(0x400, 0x400, "IPRIORITYR"), \
	WORDS(0x800, 0x400, "ITARGETSR"), \
	WORDS(0xc00, 0x100, "ICFGR"), \
	WORDS(0xd00, 0x80, "IGRPMODR")
/* clang-format on */

static const struct name_row distributor[] = {
	NAME(0x0, "CTLR"),
	NAME(0x4, "TYPER"),
	NAME(0x8, "IIDR"),
	NAME(0xc, "TYPER2"),
	STATE_OF_INTERRUPTS,
	NAME(0xf00, "SGIR", .tag = TAG_SGI),
	NAME_RANGE(0x6000, 0x7fdf, "IROUTER*", .stride = 8),
	NAME(0xffe8, "PIDR2"),
	NAMES_END,
};

static const struct name_row redistributor[] = {
	NAME(0x0, "CTLR"),
	NAME(0x4, "IIDR"),
	NAME_RANGE(0x8, 0xf, "TYPER"),
	NAME(0x14, "WAKER"),
	NAME_RANGE(0x70, 0x77, "PROPBASER"),
	NAME_RANGE(0x78, 0x7f, "PENDBASER"),
	NAME_RANGE(0xa0, 0xa7, "INVLPIR"),
	NAME_RANGE(0xb0, 0xb7, "INVALLR"),
	NAME(0xc0, "SYNCR"),
	NAME(0xffe8, "PIDR2"),
	NAMES_END,
};

static const struct name_row sgi_frame[] = { STATE_OF_INTERRUPTS, NAMES_END };

const struct name_row *const gic_names[GIC_FRAMES] = {
	[GIC_DISTRIBUTOR] = distributor,
	[GIC_REDISTRIBUTOR] = redistributor,
	[GIC_SGI_FRAME] = sgi_frame,
	[GICV2_DISTRIBUTOR] = distributor,
};

static const struct name_row its[] = {
	NAME(0x0, "GITS_CTLR"),
	NAME_RANGE(0x8, 0xf, "GITS_TYPER"),
	NAME_RANGE(0x80, 0x87, "GITS_CBASER"),
	NAME_RANGE(0x88, 0x8f, "GITS_CWRITER"),
	NAME_RANGE(0x90, 0x97, "GITS_CREADR"),
	NAME_RANGE(0x100, 0x13f, "GITS_BASER*", .stride = 8),
	NAMES_END,
};

static const struct name_row pl011[] = {
	NAME(0x0, "data"),
	NAME(0x18, "flags"),
	NAME(0x30, "control"),
	NAME(0x38, "interrupt mask"),
	NAME(0x3c, "raw interrupts"),
	NAME(0x44, "interrupt clear"),
	NAMES_END,
};

/* Another VMM or machine may put anything here. */
const struct name_row virt_names[] = {
	NAME_RANGE(0x0, 0x7ffffff, "flash (if virt)", .tag = TAG_BOOT),
	NAME_RANGE(0x8080000, 0x809ffff, "ITS (if virt)", .parts = its, .tag = TAG_GIC),
	NAME_RANGE(0x9000000, 0x9000fff, "PL011 (if virt)", .parts = pl011, .tag = TAG_UART),
	NAME_RANGE(0x9010000, 0x9010fff, "PL031 RTC (if virt)"),
	NAME_RANGE(0x9020000, 0x9020017, "fw_cfg (if virt)", .tag = TAG_BOOT),
	NAME_RANGE(0x9030000, 0x9030fff, "GPIO (if virt)"),
	NAME_RANGE(0x9050000, 0x906ffff, "SMMU (if virt)"),
	NAMES_END,
};
