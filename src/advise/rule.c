#include "advise/rule.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

bool any_exit(const struct exit_kind *exit)
{
	(void)exit;
	return true;
}

struct weighing {
	const struct scene *scene;
	takes_exit *takes;
	unsigned parts;
	struct load load;
	uint64_t vcpu_exits, vcpu_ns, top_ns;
};

static void weigh(struct weighing *weighing, struct site site, const struct tally *tally)
{
	enum isa isa = weighing->scene->isa;
	bool has_code = !(site.key & (KEY_NO_EXIT_YET | KEY_OTHER));
	struct exit_kind exit = { isa,
				  has_code ? (uint32_t)site.key : UINT32_MAX,
				  reason_class(isa, reason_key(site)),
				  kind_of_traits(site.key),
				  site.key & CAUSE_TRAITS,
				  site.operand };
	uint64_t ns = 0;

	if (!weighing->takes(&exit))
		return;
	for (int part = 0; part < PARTS; part++)
		ns += weighing->parts & IN(part) ? tally->ns[part] : 0;
	tally_add_sums(&weighing->load.tally, tally);
	weighing->vcpu_exits += tally->exits;
	weighing->vcpu_ns += ns;
	if (ns >= weighing->top_ns) {
		weighing->top_ns = ns;
		weighing->load.top = site;
	}
}

struct load load_of(const struct scene *scene, takes_exit *takes, unsigned parts)
{
	struct weighing weighing = { .scene = scene, .takes = takes, .parts = parts };
	struct load *load = &weighing.load;

	vec_each(vcpu, scene->vm->vcpus) {
		weighing.vcpu_exits = weighing.vcpu_ns = 0;
		if (scene->snapshot->extras & WITH_CAUSES)
			vec_each(row, vcpu->sites.rows)
				weigh(&weighing, row->site, &row->tally);
		else
			vec_each(row, vcpu->rows)
				weigh(&weighing, (struct site){ row->key, 0, NO_RIP }, &row->tally);

		uint64_t share = share_of(weighing.vcpu_ns, scene->life_ns);

		load->ns += weighing.vcpu_ns;
		load->rate =
			MAX(load->rate, rate_of(weighing.vcpu_exits, scene->life_ns) / RATE_SCALE);
		if (share >= load->share) {
			load->share = share;
			load->worst_vcpu = vcpu->id;
		}
	}
	return *load;
}

bool is_enough(const struct load *load, unsigned min_rate, unsigned min_percent)
{
	return (load->rate >= min_rate && load->share >= PERCENT(min_percent)) ||
	       (min_percent && load->rate >= SLOW_STORM_RATE &&
		load->share >= PERCENT(HIGH_PERCENT));
}

static void append(char **text, const char *format, va_list arguments)
{
	char *more = vformat_text(format, arguments);
	char *joined = format_text("%s%s%s", *text ?: "", *text ? " " : "", more);

	free(more);
	free(*text);
	*text = joined;
}

void say(char **text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	append(text, format, arguments);
	va_end(arguments);
}

void replace(char **text, const char *format, ...)
{
	va_list arguments;

	free(*text);
	*text = NULL;
	va_start(arguments, format);
	append(text, format, arguments);
	va_end(arguments);
}

struct phrase per_second(const struct scene *scene, uint64_t count)
{
	return say_rate(rate_of(count, scene->life_ns));
}

struct phrase cpu_share(const struct scene *scene, uint64_t ns)
{
	return say_share(share_of(ns, scene->life_ns));
}

unsigned high_percent(unsigned medium_percent)
{
	return MAX(HIGH_PERCENT, 2 * medium_percent);
}

enum severity severity_of(uint64_t share, unsigned medium_percent)
{
	if (share >= PERCENT(high_percent(medium_percent)))
		return SEVERITY_HIGH;
	return share >= PERCENT(medium_percent) ? SEVERITY_MEDIUM : SEVERITY_INFO;
}
