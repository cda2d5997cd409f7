// SPDX-License-Identifier: BSD-2-Clause
// The names of registers and instructions, and what their operands can hold.

#ifndef MORELLO_TARGET_OPERANDS_H
#define MORELLO_TARGET_OPERANDS_H

#include "llvm/ADT/SmallVector.h"
#include <cstdint>

#define GET_REGINFO_ENUM
#include "Target/GenRegisterInfo.inc"
#define GET_INSTRINFO_ENUM
#include "Target/GenInstrInfo.inc"

namespace llvm::Morello {

/// In the architecture's order, in which opposites are neighbours.
enum Condition { EQ, NE, HS, LO, MI, PL, VS, VC, HI, LS, GE, LT, GT, LE };

inline Condition invert(Condition CC) { return Condition(CC ^ 1); }

/// How an index is widened. An `extension` operand is one of these plus the
/// amount by which the index is then shifted.
enum Extension { ShiftMask = 7, LSL = 0, UXTW32 = 8, SXTW32 = 16 };

enum AtomicOperation { SWP, ADD, CLR, EOR, SET, SMAX, SMIN, UMAX, UMIN };

/// Whether one ADD or SUB adds \p Value.
bool isArithImmediate(int64_t Value);

/// Whether the low \p Bits of \p Value repeat a rotated run of ones.
bool isLogicalImmediate(uint64_t Value, unsigned Bits);

bool isFPImmediate(double Value);

/// Whether SCBNDS takes \p Length as an immediate.
bool isLengthImmediate(uint64_t Length);

/// Whether a load or store of \p Size bytes reaches \p Offset from its base.
bool isAccessOffset(int64_t Offset, unsigned Size);

/// What one MOV can write that leaves the fewest halfwords of \p Value for
/// MOVK.
uint64_t getFirstMove(uint64_t Value, unsigned Bits);

} // namespace llvm::Morello

#endif
