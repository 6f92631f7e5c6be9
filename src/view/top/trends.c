#include "view/top/trends.h"

#include <sys/param.h>

#include "model/parse.h"

/* A reason's key has 35 bits. ANY is all ones, so adding 1 makes it 0. */
static uint64_t trend_key(struct place place)
{
	return (place.vcpu + 1) << 40 | (place.key + 1);
}

static void add_rate(struct trends *trends, struct place place, float rate)
{
	struct vm_trends *vm = vec_get(trends->vms, place.serial);
	struct trend *trend = vec_get(vm->trends, trend_key(place));

	for (int cleared = 0; trend->last_tick < trends->ticks && cleared < TREND_LENGTH; cleared++)
		trend->rates[++trend->last_tick % TREND_LENGTH] = 0;
	trend->last_tick = trends->ticks;
	trend->rates[trends->ticks % TREND_LENGTH] += rate;
}

static void add_vcpu(struct trends *trends, const struct snapshot *interval,
		     const struct filter *filter, uint64_t serial, const struct vcpu *vcpu)
{
	vec_each(row, vcpu->rows) {
		const struct place places[] = { PLACE(ANY, ANY, row->key), PLACE(serial, ANY, ANY),
						PLACE(serial, ANY, row->key),
						PLACE(serial, vcpu->id, ANY),
						PLACE(serial, vcpu->id, row->key) };
		float rate = (float)row->tally.exits * NS_PER_S / (float)interval->duration_ns;

		if (row->tally.exits && filter_takes_reason(filter, interval->host.isa, row->key))
			for (size_t i = 0; i < COUNT_OF(places); i++)
				add_rate(trends, places[i], rate);
	}
}

static bool is_current(struct vm_trends *vm, const struct snapshot *interval)
{
	if (vm->serial == ANY || vec_find(interval->vms, vm->serial))
		return true;
	vec_free(vm->trends);
	return false;
}

void trends_add(struct trends *trends, const struct snapshot *interval, const struct filter *filter)
{
	trends->ticks++;
	vec_filter(trends->vms, is_current, interval);
	vec_each(vm, interval->vms) {
		if (!filter_takes_vm(filter, &vm->identity))
			continue;
		vec_each(vcpu, vm->vcpus)
			if (filter_takes_vcpu(filter, vcpu->id))
				add_vcpu(trends, interval, filter, vm->serial, vcpu);
	}
}

int trends_get(const struct trends *trends, struct place place, float *rates, int most)
{
	const struct vm_trends *vm = vec_find(trends->vms, place.serial);
	const struct trend *trend = vm ? vec_find(vm->trends, trend_key(place)) : NULL;
	int count = (int)MIN(trends->ticks, (uint64_t)MIN(most, TREND_LENGTH));

	for (int i = 0; i < count; i++) {
		uint64_t tick = trends->ticks - (count - 1 - i);

		rates[i] =
			trend && tick <= trend->last_tick ? trend->rates[tick % TREND_LENGTH] : 0;
	}
	return count;
}

void trends_clear(struct trends *trends)
{
	vec_each(vm, trends->vms)
		vec_free(vm->trends);
	vec_free(trends->vms);
	trends->ticks = 0;
}
