// SPDX-License-Identifier: BSD-2-Clause
/* What exec takes from its caller, and what it gives the new program. */
#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include "support.h"

#define SELF	  "/proc/self/exe"
#define LONG_SIZE 100001

static int is_within(const void *pointer, const void *area)
{
	return cheri_address_get(pointer) - cheri_base_get(area) <
	       cheri_length_get(area);
}

static void check_start(int argc, char **argv, char **envp)
{
	void *stack;
	struct rlimit limit;

	__asm__("mov %0, csp" : "=r"(stack));
	CHECK_EQUAL(argc, 4);
	CHECK_EQUAL(cheri_length_get(argv), 5 * sizeof(*argv));
	CHECK_EQUAL(cheri_length_get(envp), 2 * sizeof(*envp));
	CHECK(!argv[4] && !envp[1] && !strcmp(envp[0], "A=b"));
	CHECK_EQUAL(cheri_length_get(argv[1]), sizeof("again"));
	CHECK_EQUAL(cheri_length_get(argv[3]), 1);
	CHECK_EQUAL(cheri_length_get(envp[0]), sizeof("A=b"));
	CHECK_EQUAL(strlen(argv[2]), LONG_SIZE - 1);
	CHECK(!is_within(argv[1], argv[2]) && !is_within(argv[3], argv[2]));
	CHECK_EQUAL(cheri_perms_get(argv[1]) & (STORE | EXECUTE | VMEM), STORE);

	CHECK(!getrlimit(RLIMIT_STACK, &limit));
	CHECK(limit.rlim_cur - cheri_length_get(stack) < MIB / 2);
	CHECK_EQUAL(SVC(mmap, cheri_base_get(stack), PAGE, PROT_NONE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1),
		    -EEXIST);
	CHECK_EQUAL(cheri_perms_get(stack) & (EXECUTE | VMEM), 0);
	CHECK(!is_within(argv, stack) && !is_within(envp, stack) &&
	      !is_within(argv[2], stack));
	CHECK(!cheri_tag_get(cheri_ddc_get()));
	CHECK_EQUAL(cheri_perms_get(cheri_pcc_get()) & (STORE | SYSTEM | VMEM),
		    0);
	CHECK_EQUAL(cheri_length_get(getauxptr(AT_RANDOM)), 16);
	CHECK_EQUAL(getauxval(AT_PAGESZ), PAGE);
	CHECK_EQUAL(getauxval(AT_SYSINFO_EHDR), 0);
}

static void check_refusals(void)
{
	char name[] = "/no/such/file", *good[] = { "false", 0 },
	     *bad[] = { 0, 0 };

	for (int way = 0; way < SPOILED_WAYS; way++) {
		bad[0] = spoiled(name, sizeof(name), LOAD, way);
		CHECK_EFAULT(SVC(execve, bad[0], good, good));
		CHECK_EFAULT(SVC(execve, "/bin/false", bad, good));
		CHECK_EFAULT(SVC(execve, "/bin/false", good, bad));
		CHECK_EFAULT(SVC(execve, "/bin/false",
				 spoiled(good, sizeof(good), LOAD_CAP, way),
				 good));
	}
}

int main(int argc, char **argv, char **envp)
{
	static char text[LONG_SIZE];
	char *again[] = { argv[0], "again", text, "", 0 },
	     *environment[] = { "A=b", 0 };
	char *shell[] = { "sh", "-c",
			  "exec 5</proc/self/mem; exec \"$0\" inherit", argv[0],
			  0 };
	pid_t child;

	if (argc > 2) {
		check_start(argc, argv, envp);
		return 0;
	}
	if (argc == 2) {
		CHECK_EQUAL(SVC(pread64, 5, text, 1, cheri_address_get(text)),
			    -EPERM);
		return 0;
	}
	check_refusals();

	/* By way of a hybrid program. */
	if (!(child = fork()))
		CHECK_EQUAL(SVC(execve, "/bin/sh", shell, envp), 0);
	CHECK_CHILD(child);

	memset(text, 'x', LONG_SIZE - 1);
	CHECK_EQUAL(SVC(execve, SELF, again, environment), 0);
	return 1;
}
