// SPDX-License-Identifier: BSD-2-Clause
/* A driver's loop: takes frames from a ring, checks them, and answers in place. */
#include "benchmark.h"

#define RING 64

struct header {
	uint8_t destination[6], source[6];
	uint16_t type;
	uint8_t ttl, protocol;
	uint32_t from, to;
	uint16_t length, checksum;
};

struct descriptor {
	uint8_t *buffer;
	uint16_t length;
	uint8_t done : 1, error : 1, queue : 3;
};

static struct descriptor ring[RING];

static uint16_t checksum(const uint8_t *data, size_t size)
{
	uint32_t sum = 0;

	for (; size > 1; size -= 2, data += 2)
		sum += data[0] << 8 | data[1];
	if (size)
		sum += *data << 8;
	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	return ~sum;
}

static void receive(struct descriptor *slot)
{
	struct header *header = (struct header *)slot->buffer;
	uint16_t length = 18 + random_below(200);

	header->from = random_below(~0u);
	header->ttl = random_below(16);
	header->length = __builtin_bswap16(length);
	header->checksum = checksum((uint8_t *)(header + 1), length);
	slot->length = sizeof(*header) + length;
	slot->queue = header->from % 7;
	slot->done = 1;
}

static uint32_t answer(struct descriptor *slot)
{
	struct header *header = (struct header *)slot->buffer, seen = *header;
	size_t length = __builtin_bswap16(seen.length);

	slot->done = 0;
	slot->error =
		!seen.ttl || sizeof(seen) + length > slot->length ||
		checksum((uint8_t *)(header + 1), length) != seen.checksum;
	if (slot->error)
		return 0;
	for (int i = 0; i < 6; i++) {
		header->destination[i] = seen.source[i];
		header->source[i] = seen.destination[i];
	}
	header->from = seen.to;
	header->to = seen.from;
	header->ttl--;
	return header->checksum + slot->queue;
}

uint64_t work(void)
{
	uint64_t digest = 0;
	unsigned head = 0, tail = 0;

	for (int i = 0; i < RING; i++) {
		ring[i] = (struct descriptor){ .buffer = allocate(256) };
		random_text((char *)ring[i].buffer, 256);
	}
	while (tail < 8000) {
		for (int burst = 1 + random_below(RING / 2); burst; burst--)
			receive(&ring[head++ % RING]);
		while (ring[tail % RING].done)
			digest = mix(digest, answer(&ring[tail++ % RING]));
	}
	return digest;
}
