#include "top/trends.h"

#include <sys/param.h>

#include "util/parse.h"

static void add_rate(struct trend *trend, uint64_t tick, float rate)
{
	for (int cleared = 0; trend->last_tick < tick && cleared < TREND_LENGTH; cleared++)
		trend->rates[++trend->last_tick % TREND_LENGTH] = 0;
	trend->last_tick = tick;
	trend->rates[tick % TREND_LENGTH] += rate;
}

static void add_vcpu(struct trends *trends, struct vm_trends *vm, const struct snapshot *interval,
		     const struct filter *filter, const struct vcpu *vcpu)
{
	struct vcpu_trends *own = vec_get(vm->vcpus, vcpu->id);
	float sum = 0, per_exit = (float)NS_PER_S / (float)interval->duration_ns;

	vec_reserve(own->reasons, vcpu->rows.count);
	vec_each(row, vcpu->rows) {
		size_t index = row - vcpu->rows.items;
		float rate = (float)row->tally.exits * per_exit;

		if (!row->tally.exits || !filter_takes_reason(filter, interval->host.isa, row->key))
			continue;
		add_rate(vec_get_near(trends->reasons, row->key, index), trends->ticks, rate);
		sum += rate;
		add_rate(vec_get_near(own->reasons, row->key, index), trends->ticks, rate);
	}
	add_rate(&vm->whole, trends->ticks, sum);
}

static void free_vm(struct vm_trends *vm)
{
	vec_each(vcpu, vm->vcpus)
		vec_free(vcpu->reasons);
	vec_free(vm->vcpus);
}

static bool is_current(struct vm_trends *vm, const struct snapshot *interval)
{
	if (vec_find(interval->vms, vm->serial))
		return true;
	free_vm(vm);
	return false;
}

void trends_add(struct trends *trends, const struct snapshot *interval, const struct filter *filter)
{
	trends->ticks++;
	vec_filter(trends->vms, is_current, interval);
	vec_each(vm, interval->vms) {
		if (!filter_takes_vm(filter, &vm->identity))
			continue;

		struct vm_trends *own =
			vec_get_near(trends->vms, vm->serial, vm - interval->vms.items);

		vec_each(vcpu, vm->vcpus)
			if (filter_takes_vcpu(filter, vcpu->id))
				add_vcpu(trends, own, interval, filter, vcpu);
	}
}

/* The rates of consecutive ticks. */
struct tick_range {
	uint64_t first_tick;
	int count;
	float *rates;
};

static void sum_trend(struct tick_range sum, const struct trend *trend)
{
	for (int i = 0; i < sum.count && sum.first_tick + i <= trend->last_tick; i++)
		sum.rates[i] += trend->rates[(sum.first_tick + i) % TREND_LENGTH];
}

static void sum_reasons(struct tick_range sum, const trend_list *reasons, uint64_t key)
{
	vec_each(trend, *reasons)
		if (key == ANY || key == trend->key)
			sum_trend(sum, trend);
}

int trends_get(const struct trends *trends, struct group_key group_key, float *rates, int most)
{
	const struct vm_trends *vm = vec_find(trends->vms, group_key.serial);
	int count = (int)MIN(trends->ticks, (uint64_t)MIN(most, TREND_LENGTH));
	struct tick_range sum = { trends->ticks + 1 - count, count, rates };

	for (int i = 0; i < count; i++)
		rates[i] = 0;
	if (group_key.serial == ANY)
		sum_reasons(sum, &trends->reasons, group_key.key);
	else if (vm && group_key.vcpu == ANY && group_key.key == ANY)
		sum_trend(sum, &vm->whole);
	else if (vm)
		vec_each(vcpu, vm->vcpus)
			if (group_key.vcpu == ANY || group_key.vcpu == vcpu->id)
				sum_reasons(sum, &vcpu->reasons, group_key.key);
	return count;
}

void trends_clear(struct trends *trends)
{
	vec_each(vm, trends->vms)
		free_vm(vm);
	vec_free(trends->vms);
	vec_free(trends->reasons);
	trends->ticks = 0;
}
