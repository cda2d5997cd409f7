// SPDX-License-Identifier: BSD-2-Clause
/* Multiplies matrices of doubles, and then solves a system by elimination. */
#include "benchmark.h"

#define N 90

static double a[N][N], b[N][N], product[N][N], x[N];

static void multiply(void)
{
	for (int i = 0; i < N; i++) {
		for (int j = 0; j < N; j++) {
			double sum = 0;

			for (int k = 0; k < N; k++)
				sum += a[i][k] * b[k][j];
			product[i][j] = sum;
		}
	}
}

static void solve(double (*m)[N], double *v)
{
	for (int pivot = 0; pivot < N; pivot++) {
		for (int row = pivot + 1; row < N; row++) {
			double factor = m[row][pivot] / m[pivot][pivot];

			for (int column = pivot; column < N; column++)
				m[row][column] -= factor * m[pivot][column];
			v[row] -= factor * v[pivot];
		}
	}
	for (int row = N - 1; row >= 0; row--) {
		for (int column = row + 1; column < N; column++)
			v[row] -= m[row][column] * v[column];
		v[row] /= m[row][row];
	}
}

uint64_t work(void)
{
	uint64_t digest = 0;

	for (int i = 0; i < N; i++) {
		for (int j = 0; j < N; j++) {
			a[i][j] = random_below(64) / 64.0 + (i == j) * N;
			b[i][j] = random_below(64) / 64.0 + (i == j) * N;
		}
		x[i] = random_below(1 << 24);
	}
	multiply();
	solve(product, x);
	for (int i = 0; i < N; i++)
		digest = mix(digest, (int64_t)x[i]);
	return digest;
}
