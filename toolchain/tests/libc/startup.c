// SPDX-License-Identifier: BSD-2-Clause
/* Nothing that main() can reach covers the image, or can change its tables. */
#include <elf.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include "capabilities.h"

#define AT_CHERI_EXEC_RW_CAP 60
#define AT_CHERI_EXEC_RX_CAP 61
#define STACK_DEPTH	     8192

static int first = 1, second = 2, order;
static int *const constant = &first;
static const void *seen[2048];
static size_t seen_count;

static void __attribute__((constructor(102))) later(void)
{
	order = order * 10 + 2;
}

static void __attribute__((constructor(101))) sooner(int argc, char **argv)
{
	order = argc == 1 && !argv[1];
}

/* Follows every capability in what @p covers. Only code may span two objects. */
static void explore(const void *p)
{
	ptraddr_t base = cheri_base_get(p), top = base + cheri_length_get(p);
	const void *stack = __builtin_cheri_stack_get();
	int is_stack = base == cheri_base_get(stack);

	if (!cheri_tag_get(p) || base == cheri_base_get(seen))
		return;
	CHECK(!(covers(p, &first) && covers(p, &second)));
	CHECK(!(covers(p, explore) && (HAS(p, STORE) || covers(p, &first))));
	CHECK(!HAS(p, VMEM));
	if (cheri_is_sealed(p))
		return;
	for (size_t i = 0; i < seen_count; i++)
		if (cheri_base_get(seen[i]) == base &&
		    cheri_length_get(seen[i]) == top - base)
			return;
	CHECK(seen_count < COUNT(seen));
	seen[seen_count++] = p;

	if (is_stack)
		base = top - STACK_DEPTH;
	else if (top - base >= 1 << 20 && !HAS(p, EXECUTE))
		return; /* the empty table of the heap */
	for (base = __builtin_align_up(base, 16); base + 16 <= top; base += 16)
		explore(*(void *const volatile *)cheri_address_set(p, base));
}

static int count_segments(struct dl_phdr_info *info, size_t size, void *loads)
{
	for (int i = 0; i < info->dlpi_phnum; i++)
		*(int *)loads += info->dlpi_phdr[i].p_type == PT_LOAD;
	return 7;
}

int main(int argc, char **argv, char **envp)
{
	void *table = cheri_address_set(cheri_pcc_get(),
					cheri_base_get(cheri_pcc_get()));
	void *thread;
	int loads = 0;

	CHECK_EQUAL(order, 12);
	CHECK_SAME(envp, environ);
	CHECK_SAME(cheri_ddc_get(), NULL);
	CHECK(cheri_is_sealed(OPAQUE(&explore)));

	__asm__("mrs %0, ctpidr_el0" : "=r"(thread));
	explore(__builtin_cheri_stack_get());
	explore(table);
	explore(thread);
	explore(argv);
	CHECK(seen_count > 20);

	CHECK(!cheri_tag_get(getauxptr(AT_CHERI_EXEC_RW_CAP)));
	CHECK(!cheri_tag_get(getauxptr(AT_CHERI_EXEC_RX_CAP)));
	CHECK_EQUAL(cheri_length_get(getauxptr(AT_RANDOM)), 16);
	CHECK_EQUAL(getauxval(AT_PAGESZ), 4096);
	CHECK(!getauxval(999) && errno == ENOENT);
	CHECK_EQUAL(dl_iterate_phdr(count_segments, &loads), 7);
	CHECK(loads >= 4);

	CHECK_FAULT(PERMISSION, *(int *volatile *)OPAQUE(&constant) = &second);
	CHECK_FAULT(PERMISSION, *(void *volatile *)table = NULL);
	CHECK(mprotect(table, 4096, PROT_READ | PROT_WRITE) && errno == EFAULT);
	*OPAQUE(&constant)[0] = 3;
	CHECK_EQUAL(OPAQUE(first), 3);
}
