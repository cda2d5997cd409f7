# SPDX-License-Identifier: BSD-2-Clause
# Builds $(O)/bin/morello-cc against Debian's LLVM libraries: make -j2 O=FOLDER
# `make install PREFIX=FOLDER` then puts it and its headers beside the C library.

O ?= build
PREFIX ?= /usr/local/morello
LLVM := /usr/lib/llvm-19
CXX := $(LLVM)/bin/clang++

# Debian builds LLVM with NDEBUG, which changes the layout of its classes.
CXXFLAGS := -std=c++17 -O1 -DNDEBUG -fno-exceptions -fvisibility-inlines-hidden \
	-Wall -Wextra -Wno-unused-parameter -MMD -MP -I. -isystem $(O) -isystem $(LLVM)/include
LDFLAGS := -fuse-ld=lld -L$(LLVM)/lib
LDLIBS := -llldELF -llldCommon -lLLVM -lz -lzstd

SOURCES := $(wildcard */*.cpp)
OBJECTS := $(SOURCES:%.cpp=$(O)/%.o)

$(O)/bin/morello-cc: $(OBJECTS)
	@mkdir -p $(@D)
	$(CXX) $(LDFLAGS) $^ $(LDLIBS) -o $@

.PHONY: install
install: $(O)/bin/morello-cc
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $<
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include" $(wildcard include/*.h)

$(O)/Driver/Main.o: private CXXFLAGS += -DCLANG_RESOURCES='"$(LLVM)/lib/clang/19"'

$(O)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) $(addprefix -include-pch ,$(filter %.pch,$^)) -c $< -o $@

# LLVM's headers take longer to parse than our files, so a folder may precompile its share.
$(O)/%/Precompiled.pch: %/Precompiled.h
	@mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -fpch-instantiate-templates -x c++-header $< -o $@

PRECOMPILED := $(patsubst %/Precompiled.h,%,$(wildcard */Precompiled.h))
# They take 400 MB, so make is to delete them when it has done.
.INTERMEDIATE: $(PRECOMPILED:%=$(O)/%/Precompiled.pch)
$(foreach folder,$(PRECOMPILED),\
	$(eval $(filter $(O)/$(folder)/%,$(OBJECTS)): $(O)/$(folder)/Precompiled.pch))

include Frontend/link.mk
-include Target/tables.mk
-include $(wildcard $(O)/*/*.d)

.DELETE_ON_ERROR:
