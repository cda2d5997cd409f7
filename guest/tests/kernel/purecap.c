// SPDX-License-Identifier: BSD-2-Clause
/*
 * A pure-capability process, as hybrid ones see it. This needs no compiler for
 * it: the tests from within are in toolchain/tests/kernel.
 */
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

extern const char purecap_image[], purecap_image_end[];

static char *const arguments[] = { "purecap", "abc", "/bin/true", NULL };

static int image_of_type(Elf64_Half type)
{
	ssize_t size = purecap_image_end - purecap_image;
	int fd = memfd_create("purecap", MFD_CLOEXEC);

	CHECK_EQUAL(write(fd, purecap_image, size), size);
	CHECK_EQUAL(
		pwrite(fd, &type, sizeof(type), offsetof(Elf64_Ehdr, e_type)),
		sizeof(type));
	return fd;
}

/* It has passed its own checks, and goes on when @input is closed. */
static pid_t start_waiting(int *input)
{
	int in[2], out[2];
	char text[8] = "";
	pid_t child;

	CHECK(!pipe2(in, O_CLOEXEC) && !pipe2(out, O_CLOEXEC));
	child = fork();
	if (!child) {
		dup2(in[0], 0);
		dup2(out[1], 1);
		CHECK_EQUAL(fexecve(image_of_type(ET_EXEC), arguments, environ),
			    0);
	}
	close(out[1]);
	if (!read(out[0], text, sizeof(text) - 1))
		CHECK_EQUAL(wait_for(child), 0);
	CHECK(!strcmp(text, "abc"));
	*input = in[1];
	return child;
}

TEST(purecap_and_hybrid_programs_exec_each_other)
{
	int input;
	pid_t child = start_waiting(&input);

	close(input);
	CHECK_EQUAL(wait_for(child), 0);
}

TEST(purecap_program_gets_its_arguments_under_a_tracer)
{
	pid_t child = fork();
	int status;

	if (!child) {
		CHECK_EQUAL(ptrace(PTRACE_TRACEME, 0, 0, 0), 0);
		raise(SIGSTOP);
		dup2(open("/dev/null", O_RDWR), 0);
		dup2(0, 1);
		CHECK_EQUAL(fexecve(image_of_type(ET_EXEC), arguments, environ),
			    0);
	}
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
		long signal = WSTOPSIG(status) == SIGUSR1 ? SIGUSR1 : 0;

		ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACEEXEC);
		ptrace(PTRACE_SYSCALL, child, 0, signal);
	}
	CHECK_EQUAL(status, 0);
}

TEST(purecap_executable_must_be_static)
{
	CHECK_ERRNO(fexecve(image_of_type(ET_DYN), arguments, environ),
		    ENOEXEC);
}

TEST(purecap_sealing_of_links_stays_in_its_process)
{
	int input;
	pid_t child = start_waiting(&input);
	struct morello_cap link;

	/* BLR C0, to the next instruction. */
	/* clang-format off */
	__asm__ volatile("adr x0, 1f\n" MORELLO_CVTP(c0, x0)
			 MORELLO_INSN2(0xc2c23000, none, c0)
			 "1:" MORELLO_STR(c30, %0, 0)
			 : : "r"(&link) : "x0", "x30", "memory");
	/* clang-format on */
	CHECK(morello_tag(&link) && !morello_sealed(&link));
	close(input);
	CHECK_EQUAL(wait_for(child), 0);
}

TEST(purecap_memory_is_open_only_to_ancestors)
{
	int input;
	pid_t child = start_waiting(&input), sibling;
	char path[32];

	sprintf(path, "/proc/%d/mem", child);
	CHECK(open(path, O_RDONLY) >= 0);
	sibling = fork();
	if (!sibling) {
		CHECK_ERRNO(open(path, O_RDONLY), EACCES);
		CHECK_ERRNO(ptrace(PTRACE_SEIZE, child, 0, 0), EPERM);
		_exit(0);
	}
	CHECK_EQUAL(wait_for(sibling), 0);
	close(input);
	CHECK_EQUAL(wait_for(child), 0);
}
