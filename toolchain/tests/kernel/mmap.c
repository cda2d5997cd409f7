// SPDX-License-Identifier: BSD-2-Clause
/* What mmap() returns, and who may change a mapping. */
#include "support.h"

#define RW	 (PROT_READ | PROT_WRITE)
#define PRIVATE	 (MAP_PRIVATE | MAP_ANONYMOUS)
#define ACCESS	 (LOAD | STORE | EXECUTE | LOAD_CAP | STORE_CAP)
#define READABLE (LOAD | LOAD_CAP)
#define WRITABLE (READABLE | STORE | STORE_CAP)

static size_t access_of(int prot, int flags)
{
	size_t perms = cheri_perms_get(map(1, prot, flags));

	CHECK_EQUAL(perms & (VMEM | SYSTEM | SEAL | UNSEAL), VMEM);
	return perms & ACCESS;
}

static void permissions(void)
{
	char *pages = map(PAGE, PROT_READ, MAP_PRIVATE);

	CHECK_EQUAL(access_of(PROT_READ, MAP_PRIVATE), READABLE);
	CHECK_EQUAL(access_of(RW, MAP_PRIVATE), WRITABLE);
	CHECK_EQUAL(access_of(PROT_NONE, MAP_PRIVATE), WRITABLE);
	CHECK_EQUAL(access_of(PROT_READ | PROT_EXEC, MAP_PRIVATE),
		    READABLE | EXECUTE);
	CHECK_EQUAL(access_of(RW | PROT_MAX(PROT_EXEC), MAP_PRIVATE), ACCESS);
	CHECK_EQUAL(access_of(RW, MAP_SHARED), LOAD | STORE);

	CHECK_EQUAL(SVC(mprotect, pages, PAGE, RW), -EACCES);
	CHECK_EQUAL(SVC(mmap, pages, PAGE, RW, PRIVATE | MAP_FIXED, -1),
		    -EACCES);
	pages = (char *)SVC(mmap, pages, PAGE, PROT_MAX(RW),
			    PRIVATE | MAP_FIXED, -1);
	CHECK_EQUAL(cheri_perms_get(pages) & ACCESS, READABLE);
}

static void authority(void)
{
	char *pages = map(2 * PAGE + 1, RW, MAP_PRIVATE), *page = pages + PAGE;
	char *spare = map(PAGE, RW, MAP_PRIVATE), *result;
	unsigned char resident[2];

	CHECK_EQUAL(cheri_length_get(pages), 3 * PAGE);
	CHECK_EQUAL(cheri_offset_get(pages), 0);
	/* One byte stands for its whole page. */
	CHECK_NEEDS(page, PAGE, VMEM, SVC(mprotect, p, 1, RW));
	CHECK_NEEDS(page, PAGE, VMEM, SVC(madvise, p, 1, MADV_DONTNEED));
	CHECK_NEEDS(page, PAGE, VMEM,
		    SVC(mmap, p, 1, RW, PRIVATE | MAP_FIXED, -1));
	CHECK_NEEDS(page, PAGE, VMEM, SVC(mremap, p, 1, PAGE));
	CHECK_NEEDS(page, PAGE, VMEM,
		    SVC(mremap, spare, 1, 1, MREMAP_MAYMOVE | MREMAP_FIXED, p));
	CHECK_NEEDS(page, PAGE, VMEM, SVC(munmap, p, 1));
	CHECK_EFAULT(SVC(munmap, pages, -1L));
	CHECK_EFAULT(SVC(msync, narrow(pages, 8), PAGE, MS_SYNC));
	CHECK_NEEDS(resident, 1 + 1, STORE,
		    SVC(mincore, map(2 * PAGE, RW, MAP_PRIVATE), 2 * PAGE, p));

	result = (char *)SVC(mmap, page, PAGE, RW, PRIVATE | MAP_FIXED, -1);
	CHECK_SAME(result, (char *)narrow(page, PAGE));

	/* A plain address never leads to pages that are in use. */
	CHECK_EQUAL(SVC(mmap, untagged(page), PAGE, RW,
			PRIVATE | MAP_FIXED_NOREPLACE, -1),
		    -EEXIST);
	CHECK((char *)SVC(mmap, untagged(page), PAGE, RW, PRIVATE, -1) != page);
	CHECK_EQUAL(SVC(mmap, 0, PAGE, RW, PRIVATE | MAP_GROWSDOWN, -1),
		    -EINVAL);
	CHECK_EQUAL(SVC(mprotect, page, PAGE, RW | PROT_GROWSDOWN), -EINVAL);
	CHECK_EQUAL(
		SVC(mremap, map(PAGE, RW, MAP_SHARED), 0, PAGE, MREMAP_MAYMOVE),
		-EINVAL);
}

static int is_free(const char *at)
{
	intptr_t page = SVC(mmap, untagged(at), PAGE, RW,
			    PRIVATE | MAP_FIXED_NOREPLACE, -1);

	return page != -EEXIST && !SVC(munmap, page, PAGE);
}

/* Its bounds start with it, and nothing else can be mapped within them. */
static void check_padded(char *pages, size_t size)
{
	size_t length = cheri_length_get(pages);

	CHECK(cheri_tag_get(pages));
	CHECK_EQUAL(cheri_offset_get(pages), 0);
	CHECK_EQUAL(length, cheri_representable_length(size));
	CHECK(!is_free(pages + length - PAGE));
	pages[size - 1] = 1;
	if (length > size)
		CHECK_EFAULT(SVC(getrandom, pages + size, 1, 4));
}

static void resizing(void)
{
	static const size_t sizes[] = {
		PAGE,
		16 * MIB - PAGE,
		16 * MIB + PAGE,
		200 * MIB + PAGE,
		200 * MIB - 3 * PAGE,
		32 * MIB - PAGE,
		32 * MIB,
		64 * MIB + PAGE,
		5 * PAGE,
		17 * MIB + PAGE,
	};
	size_t size = PAGE;
	char *pages = map(size, RW, MAP_PRIVATE | MAP_NORESERVE);

	*(void **)pages = &size;
	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
		char *old = pages,
		     *other = map(sizes[i], RW, MAP_PRIVATE | MAP_NORESERVE);
		char *old_last = old + cheri_length_get(old) - PAGE;

		check_padded(other, sizes[i]);
		CHECK_EQUAL(SVC(munmap, other, sizes[i]), 0);
		CHECK(is_free(other + cheri_length_get(other) - PAGE));

		pages = (char *)SVC(mremap, old, size, sizes[i],
				    MREMAP_MAYMOVE);
		size = sizes[i];
		check_padded(pages, size);
		CHECK_EQUAL(cheri_perms_get(pages), cheri_perms_get(old));
		CHECK_SAME(*(size_t **)pages, &size);
		CHECK(is_free(old_last) ||
		      (size_t)(old_last - pages) < cheri_length_get(pages));
	}
	pages = (char *)SVC(mremap, without(pages, STORE), size, 2 * size,
			    MREMAP_MAYMOVE);
	CHECK_EQUAL(cheri_perms_get(pages) & (LOAD | STORE), LOAD);
}

int main(void)
{
	permissions();
	authority();
	resizing();
}
