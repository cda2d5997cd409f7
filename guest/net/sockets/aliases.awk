# SPDX-License-Identifier: BSD-2-Clause
#
# Reads `nm -A` of the layer and of libc.a, and prints the linker's options that
# send every name of each wrapped function to its wrapper. glibc has several for
# most: fcntl is also fcntl64, and stdio and __read_chk know read as __read.

$2 == "T" && sub(/^__wrap_/, "", $3) {
	call[++calls] = $3
	next
}

$2 ~ /^[TW]$/ {
	# $1 is the archive, its member and the address.
	names[$1] = names[$1] " " $3
	place[$3] = $1
}

END {
	for (i = calls; i; i--) {
		if (!(call[i] in place)) {
			print "the C library has no " call[i] > "/dev/stderr"
			exit 1
		}
		for (j = split(names[place[call[i]]], name); j; j--) {
			print "--wrap=" name[j]
			if (name[j] != call[i])
				print "--defsym=__wrap_" name[j] "=__wrap_" call[i]
		}
	}
}
