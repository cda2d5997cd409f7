// SPDX-License-Identifier: BSD-2-Clause
struct pair {
	const char *first, *second;
};

int (*hook)(int);

static struct pair halves(const char *text)
{
	return (struct pair){ text, text + 1 };
}

static int call_hook(int number)
{
	return hook(number) + 1; /* bad call */
}

int main(void)
{
	return *halves("ab").second + call_hook(42); /* outer */
}
