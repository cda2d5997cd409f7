# SPDX-License-Identifier: BSD-2-Clause
# Clang is linked statically, so that the functions of Hooks.def can be replaced.

LDLIBS += $(addprefix -lclang,CodeGen Frontend Driver Parse Sema Serialization APINotes Analysis \
	ASTMatchers Edit AST Lex Basic Support)
LDFLAGS += -Wl,--gc-sections $(addprefix -Xlinker --wrap=,$(shell grep -o '_ZN\w*' Frontend/Hooks.def))
