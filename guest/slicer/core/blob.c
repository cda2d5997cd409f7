// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Reads a compiled manifest. Numbers are 32 bits and little-endian; names are
 * CAPIO_NAME_SIZE bytes, padded with NULs. The mapping, the flags and the two
 * kinds of access have 16 bits each.
 *
 *   header   "CAPIOMAN", version, size of the blob, device name, mapping,
 *            flags, and the numbers of regions, roles and slices that follow
 *   region   name, size, padding
 *   role     name, and with FLAG_USERS its user, which may be CAPIO_ANY_USER
 *   slice    name, role, region, offset, size, count, stride, access, and
 *            the access of the role's interrupt handler
 */
#include "manifest.h"

#define MAGIC	   "CAPIOMAN"
#define MAGIC_SIZE (sizeof(MAGIC) - 1)
#define VERSION	   1
#define FLAG_IOMMU 1u
#define FLAG_USERS 2u

#define HEADER_SIZE	     (MAGIC_SIZE + CAPIO_NAME_SIZE + 6 * 4)
#define REGION_SIZE	     (CAPIO_NAME_SIZE + 2 * 4)
#define ROLE_SIZE(has_users) (CAPIO_NAME_SIZE + ((has_users) ? 4 : 0))
#define SLICE_SIZE	     (CAPIO_NAME_SIZE + 7 * 4)

/* The header's counts are checked against the size before a record is read. */
struct reader {
	const uint8_t *next;
	bool has_users;
	struct capio_error *error;
};

int capio_refuse(struct capio_error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
	return -EINVAL;
}

static uint32_t read_number(struct reader *reader)
{
	const uint8_t *bytes = reader->next;

	reader->next += 4;
	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 |
	       (uint32_t)bytes[3] << 24;
}

static bool is_name_char(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
	       (c >= '0' && c <= '9') || c == '_' || c == '-' || c == '.';
}

static bool read_name(struct reader *reader, char name[CAPIO_NAME_SIZE])
{
	size_t length = 0;

	for (size_t i = 0; i < CAPIO_NAME_SIZE; i++)
		name[i] = (char)*reader->next++;
	while (length < CAPIO_NAME_SIZE - 1 && is_name_char(name[length]))
		length++;
	for (size_t i = length; i < CAPIO_NAME_SIZE; i++)
		if (name[i])
			return false;
	return length > 0;
}

static int read_header(struct reader *reader, size_t size,
		       struct capio_manifest *header)
{
	struct capio_error *error = reader->error;
	uint32_t version, stated_size, mapping, flags;

	if (size < HEADER_SIZE || memcmp(reader->next, MAGIC, MAGIC_SIZE))
		return capio_refuse(error, "not a compiled manifest");
	reader->next += MAGIC_SIZE;

	version = read_number(reader);
	if (version != VERSION)
		return capio_refuse(error, "unknown format %u; expected %u",
				    version, VERSION);
	stated_size = read_number(reader);
	if (stated_size != size)
		return capio_refuse(error, "%zu bytes, but the header says %u",
				    size, stated_size);
	if (!read_name(reader, header->device))
		return capio_refuse(error, "malformed device name");
	mapping = read_number(reader);
	flags = mapping >> 16;
	mapping &= 0xffff;
	if (mapping > CAPIO_MAPPING_PAGES)
		return capio_refuse(error, "unknown mapping %u", mapping);
	if (flags & ~(FLAG_IOMMU | FLAG_USERS))
		return capio_refuse(error, "unknown flags 0x%x", flags);
	header->mapping = mapping;
	header->iommu = flags & FLAG_IOMMU;
	reader->has_users = flags & FLAG_USERS;

	header->region_count = read_number(reader);
	header->role_count = read_number(reader);
	header->slice_count = read_number(reader);
	if (header->region_count > CAPIO_MAX_REGIONS ||
	    header->role_count > CAPIO_MAX_ROLES ||
	    header->slice_count > CAPIO_MAX_SLICES)
		return capio_refuse(error, "too many regions, roles or slices");
	if (size != HEADER_SIZE + header->region_count * REGION_SIZE +
			    header->role_count * ROLE_SIZE(reader->has_users) +
			    header->slice_count * SLICE_SIZE)
		return capio_refuse(error,
				    "the header's counts do not fit its size");
	return 0;
}

static int read_slice(struct reader *reader, struct capio_manifest *manifest,
		      uint32_t index)
{
	struct capio_manifest_slice *slice = &manifest->slices[index];
	struct capio_slice_info *info = &slice->info;
	uint32_t access;

	if (!read_name(reader, info->name))
		return capio_refuse(reader->error, "slice %u: malformed name",
				    index + 1);
	slice->role = read_number(reader);
	info->region = read_number(reader);
	info->offset = read_number(reader);
	info->size = read_number(reader);
	info->count = read_number(reader);
	info->stride = read_number(reader);
	access = read_number(reader);
	info->access = access & 0xffff;
	slice->handler = access >> 16;

	if (slice->role >= manifest->role_count)
		return capio_refuse(reader->error, "slice %s: unknown role %u",
				    info->name, slice->role);
	if (info->region >= manifest->region_count)
		return capio_refuse(reader->error,
				    "slice %s: unknown region %u", info->name,
				    info->region);
	if (info->access > CAPIO_ACCESS_RW || slice->handler > CAPIO_ACCESS_RW)
		return capio_refuse(reader->error,
				    "slice %s: unknown access %u", info->name,
				    access);
	return 0;
}

static int read_records(struct reader *reader, struct capio_manifest *manifest)
{
	int err = 0;

	for (uint32_t i = 0; i < manifest->region_count; i++) {
		if (!read_name(reader, manifest->regions[i].name))
			return capio_refuse(reader->error,
					    "region %u: malformed name", i + 1);
		manifest->regions[i].size = read_number(reader);
		manifest->regions[i].padding = read_number(reader);
	}
	for (uint32_t i = 0; i < manifest->role_count; i++) {
		if (!read_name(reader, manifest->roles[i]))
			return capio_refuse(reader->error,
					    "role %u: malformed name", i + 1);
		manifest->users[i] = reader->has_users ? read_number(reader) :
							 CAPIO_ANY_USER;
	}
	for (uint32_t i = 0; !err && i < manifest->slice_count; i++)
		err = read_slice(reader, manifest, i);
	return err;
}

int capio_manifest_parse(const void *blob, size_t size,
			 struct capio_manifest **manifest,
			 struct capio_error *error)
{
	struct reader reader = { .next = blob, .error = error };
	size_t most_slices = size / SLICE_SIZE;
	struct capio_manifest *parsed;
	int err;

	if (size > CAPIO_MAX_BLOB_SIZE)
		return capio_refuse(error, "larger than the limit of %u bytes",
				    CAPIO_MAX_BLOB_SIZE);
	parsed = capio_port_alloc(sizeof(*parsed) +
				  most_slices * sizeof(parsed->slices[0]));
	if (!parsed)
		return -ENOMEM;

	err = read_header(&reader, size, parsed);
	if (!err)
		err = read_records(&reader, parsed);
	if (err) {
		capio_port_free(parsed);
		return err;
	}
	*manifest = parsed;
	return 0;
}
