// SPDX-License-Identifier: BSD-2-Clause
#include "parser.h"

#include <stdlib.h>

#define CORPUS_SIZE 64
/* A blob with hardly a slice survives most changes, and would take over. */
#define SMALLEST_KEPT 768

/* The given blobs, which stay, and then mutants that were accepted. */
static struct blob corpus[CORPUS_SIZE];
static size_t given, filled;

static void read_blob(const char *path)
{
	struct blob *blob = &corpus[given++];
	FILE *file = fopen(path, "rb");

	CHECK(file && given < CORPUS_SIZE);
	blob->size = fread(blob->bytes, 1, sizeof(blob->bytes), file);
	fclose(file);
}

static bool is_accepted(const struct blob *blob)
{
	struct capio_slicer slicer = { 0 };
	struct capio_device device = { .stub = &fake_stub,
				       .can_confine = true };
	struct capio_error error = { "" };
	/* Of the exact size, so that the sanitizer sees a read past its end. */
	void *exact = malloc(blob->size);
	int err;

	memcpy(exact, blob->bytes, blob->size);
	CHECK_EQUAL(capio_device_add(&slicer, &device), 0);
	err = capio_load(&slicer, exact, blob->size, false, &error);
	free(exact);
	if (err) {
		CHECK(error.text[0] && !device.manifest);
		for (const char *c = error.text; *c; c++)
			CHECK(*c >= ' ' && *c <= '~');
	} else {
		check_invariants(device.manifest);
		check_mappable(&device);
	}
	puts(err ? error.text : "ok");
	capio_device_remove(&device);
	CHECK_EQUAL(fakes.open_windows, 0);
	return !err;
}

/* Takes SEED CASES BLOB..., and prints a verdict on each case. */
STEP(fuzz)
{
	static struct blob blob;

	rng_seed(strtoull(test_arguments[0], NULL, 0));
	for (char **path = test_arguments + 2; *path; path++)
		read_blob(*path);
	filled = given;

	for (long left = atol(test_arguments[1]); left > 0; left--) {
		blob = corpus[below(one_in(8) ? given : filled)];
		mutate(&blob);
		if (!is_accepted(&blob) || blob.size < SMALLEST_KEPT)
			continue;
		if (filled < CORPUS_SIZE)
			corpus[filled++] = blob;
		else
			corpus[given + below(CORPUS_SIZE - given)] = blob;
	}
}
