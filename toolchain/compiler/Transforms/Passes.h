// SPDX-License-Identifier: BSD-2-Clause
// The steps that Pipeline.cpp puts in order. Those that return a bool say
// whether they changed anything.

#ifndef MORELLO_TRANSFORMS_PASSES_H
#define MORELLO_TRANSFORMS_PASSES_H

#include "llvm/IR/PassManager.h"

namespace llvm {
class AllocaInst;
class LoopInfo;
} // namespace llvm

namespace morello {

// Addresses.cpp
void expandConstantCasts(llvm::Function &F);
void hideAddresses(llvm::Function &F);
void lowerAddresses(llvm::Function &F);

// Atomics.cpp
void expandAtomics(llvm::Function &F);

// Integers.cpp
void retypeCapabilities(llvm::Module &M);

// Copies.cpp
void hideCopies(llvm::Function &F);
bool simplifyCopies(llvm::Function &F);
void lowerCopies(llvm::Function &F);

// Bounds.cpp
void alignForCapabilities(llvm::Module &M);
void boundObjects(llvm::Function &F);
bool guardGlobals(llvm::Function &F);
bool removeProvenBounds(llvm::Function &F);
void removeGuards(llvm::Module &M);
void lowerBounds(llvm::Function &F);

// Slots.cpp
bool exposeLocal(llvm::AllocaInst &Local, llvm::Value &Pointer);

// Padding.cpp
void boundDynamicLocal(llvm::AllocaInst &Local);
void padLocals(llvm::Function &F);
void padGlobals(llvm::Module &M);

// Combine.cpp
bool combineCapabilities(llvm::Function &F);

// Offsets.cpp
bool keepOffsetsWhole(llvm::Function &F);

// Rewrites.cpp
bool keepRewrites(llvm::Function &F);
void thawLoads(llvm::Function &F);

// VarArgs.cpp
void simplifyVarArgs(llvm::Function &F);
void lowerVarArgs(llvm::Function &F);

// Vectors.cpp
void lowerVectors(llvm::Module &M);

// AddressModes.cpp
bool splitOffsets(llvm::Function &F, llvm::LoopInfo &Loops);
bool sinkIntoUsers(llvm::Function &F, llvm::LoopInfo &Loops);

// Induction.cpp
bool addPreheaders(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);
bool reduceStrength(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

// Analyses.cpp
void describeMemory(llvm::Function &F);
void registerAnalyses(llvm::FunctionAnalysisManager &FAM);

} // namespace morello

#endif
