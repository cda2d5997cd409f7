// SPDX-License-Identifier: BSD-2-Clause
/* Inserts into a balanced tree, searches it and walks it. */
#include "benchmark.h"

struct node {
	struct node *child[2];
	uint32_t key;
	int height;
};

static int height(const struct node *node)
{
	return node ? node->height : 0;
}

static struct node *measure(struct node *node)
{
	int left = height(node->child[0]), right = height(node->child[1]);

	node->height = 1 + (left > right ? left : right);
	return node;
}

static struct node *rotate(struct node *node, int side)
{
	struct node *top = node->child[side];

	node->child[side] = top->child[!side];
	top->child[!side] = measure(node);
	return measure(top);
}

static struct node *insert(struct node *node, uint32_t key)
{
	struct node *child;
	int side;

	if (!node) {
		node = allocate(sizeof(*node));
		*node = (struct node){ .key = key, .height = 1 };
	}
	if (key == node->key)
		return node;
	side = key > node->key;
	child = node->child[side] = insert(node->child[side], key);
	if (height(child) - height(node->child[!side]) < 2)
		return measure(node);
	if (height(child->child[!side]) > height(child->child[side]))
		node->child[side] = rotate(child, !side);
	return rotate(node, side);
}

static uint64_t walk(const struct node *node, uint64_t digest)
{
	for (; node; node = node->child[1])
		digest = mix(walk(node->child[0], digest), node->key);
	return digest;
}

uint64_t work(void)
{
	struct node *root = NULL;
	uint64_t found = 0;

	for (int i = 0; i < 12000; i++)
		root = insert(root, random_below(50000));
	for (uint32_t key = 0; key < 30000; key++) {
		const struct node *node = root;

		while (node && node->key != key)
			node = node->child[key > node->key];
		found += node != NULL;
	}
	return walk(root, found);
}
