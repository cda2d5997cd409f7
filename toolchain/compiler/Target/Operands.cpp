// SPDX-License-Identifier: BSD-2-Clause

#include "Target/Operands.h"

#include "llvm/ADT/bit.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

bool Morello::isArithImmediate(int64_t Value) {
  uint64_t Magnitude = Value < 0 ? -uint64_t(Value) : Value;
  return isUInt<12>(Magnitude) || isShiftedUInt<12, 12>(Magnitude);
}

bool Morello::isLogicalImmediate(uint64_t Value, unsigned Bits) {
  if (Bits == 32)
    Value = Make_64(Lo_32(Value), Lo_32(Value));
  unsigned Period = 64;
  while (Period > 2 && rotr(Value, Period / 2) == Value)
    Period /= 2;
  // One run of ones has two edges.
  return unsigned(popcount(Value ^ rotr(Value, 1))) == 2 * (64 / Period);
}

bool Morello::isFPImmediate(double Value) {
  uint64_t Bits = bit_cast<uint64_t>(Value);
  int Exponent = int(Bits >> 52 & 0x7ff) - 1023;
  return countr_zero(Bits) >= 48 && Exponent >= -3 && Exponent <= 4;
}

bool Morello::isLengthImmediate(uint64_t Length) {
  return isUInt<6>(Length) || isShiftedUInt<6, 4>(Length);
}

bool Morello::isAccessOffset(int64_t Offset, unsigned Size) {
  return isInt<9>(Offset) || (Offset % Size == 0 && isUInt<12>(Offset / Size));
}

uint64_t Morello::getFirstMove(uint64_t Value, unsigned Bits) {
  if (isLogicalImmediate(Value, Bits))
    return Value;
  int Lead = 0; // Of halfwords that are all ones over those that are zero.
  for (unsigned Shift = 0; Shift < Bits; Shift += 16)
    Lead += (uint16_t(~Value >> Shift) == 0) - (uint16_t(Value >> Shift) == 0);
  uint64_t Background = Lead > 0 ? ~uint64_t(0) : 0;
  uint64_t Rest = (Value ^ Background) & maskTrailingOnes<uint64_t>(Bits);
  if (!Rest)
    return Value;
  return Background ^ (Rest & uint64_t(0xffff) << (countr_zero(Rest) & ~15));
}
