// SPDX-License-Identifier: BSD-2-Clause
/* Parses arithmetic by recursive descent, and evaluates the tree by its methods. */
#include "benchmark.h"

struct node {
	uint32_t (*evaluate)(const struct node *, uint32_t x);
	union {
		uint32_t number;
		struct {
			const struct node *left, *right;
		};
	};
};

static uint32_t number(const struct node *node, uint32_t x)
{
	return node->number;
}

static uint32_t variable(const struct node *node, uint32_t x)
{
	return x;
}

static uint32_t sum(const struct node *node, uint32_t x)
{
	return node->left->evaluate(node->left, x) +
	       node->right->evaluate(node->right, x);
}

static uint32_t product(const struct node *node, uint32_t x)
{
	return node->left->evaluate(node->left, x) *
	       node->right->evaluate(node->right, x);
}

static const struct node *make(struct node node)
{
	struct node *copy = allocate(sizeof(*copy));

	*copy = node;
	return copy;
}

static const struct node *parse(const char **at, char sign);

static const struct node *parse_operand(const char **at)
{
	uint32_t value = 0;

	if (**at == '(') {
		const struct node *inner = parse((++*at, at), '+');

		++*at;
		return inner;
	}
	if (**at == 'x')
		return ++*at, make((struct node){ .evaluate = variable });
	while (**at >= '0' && **at <= '9')
		value = 10 * value + *(*at)++ - '0';
	return make((struct node){ number, .number = value });
}

static const struct node *parse(const char **at, char sign)
{
	const struct node *left = NULL;

	for (;; ++*at) {
		const struct node *right =
			sign == '+' ? parse(at, '*') : parse_operand(at);

		left = !left ? right :
			       make((struct node){ sign == '+' ? sum : product,
						   .left = left,
						   .right = right });
		if (**at != sign)
			return left;
	}
}

static char *invent(char *out, int depth)
{
	if (depth && random_below(8)) {
		*out++ = '(';
		out = invent(out, depth - 1);
		*out++ = "+*"[random_below(2)];
		out = invent(out, depth - 1);
		*out++ = ')';
	} else if (random_below(3)) {
		for (int digits = 1 + random_below(4); digits; digits--)
			*out++ = '0' + random_below(10);
	} else {
		*out++ = 'x';
	}
	return out;
}

uint64_t work(void)
{
	uint64_t digest = 0;

	for (int i = 0; i < 300; i++) {
		char text[1024];
		const char *at = text;
		const struct node *tree;

		*invent(text, 7) = 0;
		tree = parse(&at, '+');
		for (uint32_t x = 0; x < 8; x++)
			digest = mix(digest, tree->evaluate(tree, x));
	}
	return digest;
}
