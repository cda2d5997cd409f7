// SPDX-License-Identifier: BSD-2-Clause
// Each of Morello's instructions, with the word that Arm's decode table gives it.
// RUN: morello-cc -c %s -o %t.o
// RUN: llvm-objcopy -O binary -j .text %t.o - | od -An -v -w4 -tx4 | FileCheck %s

nop                                     // CHECK: d503201f
add c1, c18, #4095                      // CHECK-NEXT: 023ffe41
add csp, csp, #4095                     // CHECK-NEXT: 023fffff
add c1, c2, #3, lsl #12                 // CHECK-NEXT: 02400c41
add c1, c2, #0x5000                     // CHECK-NEXT: 02401441
sub c1, c2, #-4095                      // CHECK-NEXT: 023ffc41
sub c1, c2, #-8192                      // CHECK-NEXT: 02400841
sub c1, c18, #4095                      // CHECK-NEXT: 02bffe41
sub csp, csp, #4095                     // CHECK-NEXT: 02bfffff
sub c1, c2, #3, lsl #12                 // CHECK-NEXT: 02c00c41
sub c1, c2, #0x5000                     // CHECK-NEXT: 02c01441
add c1, c2, #-4095                      // CHECK-NEXT: 02bffc41
add c1, c2, #-8192                      // CHECK-NEXT: 02c00841
add c1, c18, x27                        // CHECK-NEXT: c2bb6241
add csp, csp, xzr                       // CHECK-NEXT: c2bf63ff
add c1, c2, w3, uxtb                    // CHECK-NEXT: c2a30041
add c1, c2, w3, uxth #1                 // CHECK-NEXT: c2a32441
add c1, c2, w3, uxtw #2                 // CHECK-NEXT: c2a34841
add c1, c2, x3, uxtx #3                 // CHECK-NEXT: c2a36c41
add c1, c2, w3, sxtb #4                 // CHECK-NEXT: c2a39041
add c1, c2, w3, sxth                    // CHECK-NEXT: c2a3a041
add c1, c2, w3, sxtw #1                 // CHECK-NEXT: c2a3c441
add c1, c2, x3, sxtx #2                 // CHECK-NEXT: c2a3e841
add c1, c2, x3, lsl #4                  // CHECK-NEXT: c2a37041
adr c1, .+9                             // CHECK-NEXT: 30000041
adr c1, .-4                             // CHECK-NEXT: 10ffffe1
adrp c1, #0x5000                        // CHECK-NEXT: b0800021
adrp c1, #-0x1000                       // CHECK-NEXT: f0ffffe1
adrdp c1, #0x6000                       // CHECK-NEXT: d0000021
alignd c1, c18, #63                     // CHECK-NEXT: c2df9a41
alignd csp, csp, #63                    // CHECK-NEXT: c2df9bff
alignu c1, c18, #63                     // CHECK-NEXT: c2dfda41
alignu csp, csp, #63                    // CHECK-NEXT: c2dfdbff
cmp c1, c18                             // CHECK-NEXT: c2f2983f
cmp czr, czr                            // CHECK-NEXT: c2ff9bff
subs x1, c18, c27                       // CHECK-NEXT: c2fb9a41
subs xzr, czr, czr                      // CHECK-NEXT: c2ff9bff
cpy c1, c18                             // CHECK-NEXT: c2c1d241
cpy csp, csp                            // CHECK-NEXT: c2c1d3ff
mov c1, c18                             // CHECK-NEXT: c2c1d241
mov csp, csp                            // CHECK-NEXT: c2c1d3ff
mov c5, czr                             // CHECK-NEXT: aa1f03e5
csel c1, c18, c27, eq                   // CHECK-NEXT: c2db0e41
csel czr, czr, czr, eq                  // CHECK-NEXT: c2df0fff
csel c1, c2, c3, ne                     // CHECK-NEXT: c2c31c41
csel c1, c2, c3, hs                     // CHECK-NEXT: c2c32c41
csel c1, c2, c3, lo                     // CHECK-NEXT: c2c33c41
csel c1, c2, c3, mi                     // CHECK-NEXT: c2c34c41
csel c1, c2, c3, pl                     // CHECK-NEXT: c2c35c41
csel c1, c2, c3, vs                     // CHECK-NEXT: c2c36c41
csel c1, c2, c3, vc                     // CHECK-NEXT: c2c37c41
csel c1, c2, c3, hi                     // CHECK-NEXT: c2c38c41
csel c1, c2, c3, ls                     // CHECK-NEXT: c2c39c41
csel c1, c2, c3, ge                     // CHECK-NEXT: c2c3ac41
csel c1, c2, c3, lt                     // CHECK-NEXT: c2c3bc41
csel c1, c2, c3, gt                     // CHECK-NEXT: c2c3cc41
csel c1, c2, c3, le                     // CHECK-NEXT: c2c3dc41
csel c1, c2, c3, al                     // CHECK-NEXT: c2c3ec41
cfhi x1, c18                            // CHECK-NEXT: c2c15241
cfhi xzr, csp                           // CHECK-NEXT: c2c153ff
gcbase x1, c18                          // CHECK-NEXT: c2c01241
gcbase xzr, csp                         // CHECK-NEXT: c2c013ff
gcflgs x1, c18                          // CHECK-NEXT: c2c13241
gcflgs xzr, csp                         // CHECK-NEXT: c2c133ff
gclen x1, c18                           // CHECK-NEXT: c2c03241
gclen xzr, csp                          // CHECK-NEXT: c2c033ff
gclim x1, c18                           // CHECK-NEXT: c2c11241
gclim xzr, csp                          // CHECK-NEXT: c2c113ff
gcoff x1, c18                           // CHECK-NEXT: c2c07241
gcoff xzr, csp                          // CHECK-NEXT: c2c073ff
gcperm x1, c18                          // CHECK-NEXT: c2c0d241
gcperm xzr, csp                         // CHECK-NEXT: c2c0d3ff
gcseal x1, c18                          // CHECK-NEXT: c2c0b241
gcseal xzr, csp                         // CHECK-NEXT: c2c0b3ff
gctag x1, c18                           // CHECK-NEXT: c2c09241
gctag xzr, csp                          // CHECK-NEXT: c2c093ff
gctype x1, c18                          // CHECK-NEXT: c2c0f241
gctype xzr, csp                         // CHECK-NEXT: c2c0f3ff
gcvalue x1, c18                         // CHECK-NEXT: c2c05241
gcvalue xzr, csp                        // CHECK-NEXT: c2c053ff
cvtd x1, c18                            // CHECK-NEXT: c2c51241
cvtd xzr, csp                           // CHECK-NEXT: c2c513ff
cvtp x1, c18                            // CHECK-NEXT: c2c53241
cvtp xzr, csp                           // CHECK-NEXT: c2c533ff
rrlen x1, x18                           // CHECK-NEXT: c2c71241
rrlen xzr, xzr                          // CHECK-NEXT: c2c713ff
rrmask x1, x18                          // CHECK-NEXT: c2c73241
rrmask xzr, xzr                         // CHECK-NEXT: c2c733ff
bicflgs c1, c18, #255                   // CHECK-NEXT: c2ffe241
bicflgs csp, csp, #255                  // CHECK-NEXT: c2ffe3ff
eorflgs c1, c18, #255                   // CHECK-NEXT: c2fff241
eorflgs csp, csp, #255                  // CHECK-NEXT: c2fff3ff
orrflgs c1, c18, #255                   // CHECK-NEXT: c2ffea41
orrflgs csp, csp, #255                  // CHECK-NEXT: c2ffebff
bicflgs c1, c18, x27                    // CHECK-NEXT: c2db2a41
bicflgs csp, csp, xzr                   // CHECK-NEXT: c2df2bff
eorflgs c1, c18, x27                    // CHECK-NEXT: c2dbaa41
eorflgs csp, csp, xzr                   // CHECK-NEXT: c2dfabff
orrflgs c1, c18, x27                    // CHECK-NEXT: c2db6a41
orrflgs csp, csp, xzr                   // CHECK-NEXT: c2df6bff
clrperm c1, c18, x27                    // CHECK-NEXT: c2dba241
clrperm csp, csp, xzr                   // CHECK-NEXT: c2dfa3ff
scbnds c1, c18, x27                     // CHECK-NEXT: c2db0241
scbnds csp, csp, xzr                    // CHECK-NEXT: c2df03ff
scbndse c1, c18, x27                    // CHECK-NEXT: c2db2241
scbndse csp, csp, xzr                   // CHECK-NEXT: c2df23ff
scflgs c1, c18, x27                     // CHECK-NEXT: c2dbe241
scflgs csp, csp, xzr                    // CHECK-NEXT: c2dfe3ff
scoff c1, c18, x27                      // CHECK-NEXT: c2db6241
scoff csp, csp, xzr                     // CHECK-NEXT: c2df63ff
sctag c1, c18, x27                      // CHECK-NEXT: c2db8241
sctag csp, csp, xzr                     // CHECK-NEXT: c2df83ff
scvalue c1, c18, x27                    // CHECK-NEXT: c2db4241
scvalue csp, csp, xzr                   // CHECK-NEXT: c2df43ff
clrperm c1, csp, x                      // CHECK-NEXT: c2c633e1
clrperm c1, csp, w                      // CHECK-NEXT: c2c653e1
clrperm c1, csp, r                      // CHECK-NEXT: c2c693e1
clrperm c1, csp, rwx                    // CHECK-NEXT: c2c6f3e1
clrperm c1, csp, #5                     // CHECK-NEXT: c2c6b3e1
clrtag c1, c18                          // CHECK-NEXT: c2c19241
clrtag csp, csp                         // CHECK-NEXT: c2c193ff
cthi c1, c18, x27                       // CHECK-NEXT: c2dbea41
cthi csp, czr, xzr                      // CHECK-NEXT: c2dfebff
scbnds c1, c18, #63                     // CHECK-NEXT: c2dfba41
scbnds csp, csp, #63                    // CHECK-NEXT: c2dfbbff
scbnds c1, c18, #2, lsl #4              // CHECK-NEXT: c2c17a41
scbnds csp, csp, #2, lsl #4             // CHECK-NEXT: c2c17bff
scbnds c1, c2, #1008                    // CHECK-NEXT: c2dff841
build c1, c18, c27                      // CHECK-NEXT: c2db0641
build csp, csp, csp                     // CHECK-NEXT: c2df07ff
cseal c1, c18, c27                      // CHECK-NEXT: c2db4641
cseal csp, csp, csp                     // CHECK-NEXT: c2df47ff
cpytype c1, c18, c27                    // CHECK-NEXT: c2db2641
cpytype czr, czr, czr                   // CHECK-NEXT: c2df27ff
cpyvalue c1, c18, c27                   // CHECK-NEXT: c2db6641
cpyvalue czr, czr, czr                  // CHECK-NEXT: c2df67ff
seal c1, c18, c27                       // CHECK-NEXT: c2db0a41
seal czr, czr, czr                      // CHECK-NEXT: c2df0bff
unseal c1, c18, c27                     // CHECK-NEXT: c2db4a41
unseal czr, czr, czr                    // CHECK-NEXT: c2df4bff
seal c1, c2, rb                         // CHECK-NEXT: c2c33041
seal c1, c2, lpb                        // CHECK-NEXT: c2c35041
seal c1, c2, lb                         // CHECK-NEXT: c2c37041
chkeq c1, c18                           // CHECK-NEXT: c2d2a421
chkeq csp, czr                          // CHECK-NEXT: c2dfa7e1
chkss c1, c18                           // CHECK-NEXT: c2d28421
chkss csp, csp                          // CHECK-NEXT: c2df87e1
chkssu c1, c18, c27                     // CHECK-NEXT: c2db8a41
chkssu czr, csp, csp                    // CHECK-NEXT: c2df8bff
chksld c1                               // CHECK-NEXT: c2c21021
chksld csp                              // CHECK-NEXT: c2c213e1
chktgd c1                               // CHECK-NEXT: c2c23021
chktgd csp                              // CHECK-NEXT: c2c233e1
cvt x1, c18, c27                        // CHECK-NEXT: c2dbc241
cvt xzr, csp, czr                       // CHECK-NEXT: c2dfc3ff
cvt c1, c18, x27                        // CHECK-NEXT: c2fb1a41
cvt czr, csp, xzr                       // CHECK-NEXT: c2ff1bff
cvtz c1, c18, x27                       // CHECK-NEXT: c2fb5a41
cvtz czr, csp, xzr                      // CHECK-NEXT: c2ff5bff
cvtd c1, x18                            // CHECK-NEXT: c2c59241
cvtd czr, xzr                           // CHECK-NEXT: c2c593ff
cvtdz c1, x18                           // CHECK-NEXT: c2c5d241
cvtdz czr, xzr                          // CHECK-NEXT: c2c5d3ff
cvtp c1, x18                            // CHECK-NEXT: c2c5b241
cvtp czr, xzr                           // CHECK-NEXT: c2c5b3ff
cvtpz c1, x18                           // CHECK-NEXT: c2c5f241
cvtpz czr, xzr                          // CHECK-NEXT: c2c5f3ff
br c17                                  // CHECK-NEXT: c2c21220
blr c17                                 // CHECK-NEXT: c2c23220
ret c17                                 // CHECK-NEXT: c2c25220
brr c17                                 // CHECK-NEXT: c2c21223
blrr c17                                // CHECK-NEXT: c2c23223
retr c17                                // CHECK-NEXT: c2c25223
brs c17                                 // CHECK-NEXT: c2c21222
blrs c17                                // CHECK-NEXT: c2c23222
rets c17                                // CHECK-NEXT: c2c25222
ret                                     // CHECK-NEXT: c2c253c0
bx #4                                   // CHECK-NEXT: c2c273e0
brs c29, c1, c2                         // CHECK-NEXT: c2c28420
blrs c29, c1, c2                        // CHECK-NEXT: c2c2a420
rets c29, c1, c2                        // CHECK-NEXT: c2c2c420
br [csp, #-1024]                        // CHECK-NEXT: c2d813e0
blr [c1, #1008]                         // CHECK-NEXT: c2d7f021
ldpbr c29, [c1]                         // CHECK-NEXT: c2c4103d
ldpblr c29, [c1]                        // CHECK-NEXT: c2c4303d
ldr czr, [csp]                          // CHECK-NEXT: c24003ff
ldr c1, [c2, #65520]                    // CHECK-NEXT: c27ffc41
ldr c1, [c2, #-16]                      // CHECK-NEXT: a25f0041
ldur c1, [c2, #255]                     // CHECK-NEXT: a24ff041
ldur c1, [c2, #-256]                    // CHECK-NEXT: a2500041
ldr c1, [c2, #-4096]!                   // CHECK-NEXT: a2500c41
ldr c1, [c2], #4080                     // CHECK-NEXT: a24ff441
ldr czr, [csp, #-16]!                   // CHECK-NEXT: a25fffff
ldr c1, [c2, x3]                        // CHECK-NEXT: a2636841
ldr c1, [c2, x3, lsl #4]                // CHECK-NEXT: a2637841
ldr c1, [c2, x3, sxtx]                  // CHECK-NEXT: a263e841
ldr c1, [c2, w3, uxtw]                  // CHECK-NEXT: a2634841
ldr c1, [c2, w3, sxtw #4]               // CHECK-NEXT: a263d841
ldr c1, [c2, w3, uxtw #0]               // CHECK-NEXT: a2634841
ldtr c1, [c2, #32]                      // CHECK-NEXT: a2402841
ldct x1, [c2]                           // CHECK-NEXT: c2c4b041
ldp c1, c3, [c2]                        // CHECK-NEXT: 42c00c41
ldp c1, c3, [c2, #1008]                 // CHECK-NEXT: 42df8c41
ldp c1, c3, [c2, #-1024]!               // CHECK-NEXT: 62e00c41
ldp c1, c3, [c2], #32                   // CHECK-NEXT: 22c10c41
ldnp c1, c3, [c2, #-16]                 // CHECK-NEXT: 627f8c41
str czr, [csp]                          // CHECK-NEXT: c20003ff
str c1, [c2, #65520]                    // CHECK-NEXT: c23ffc41
str c1, [c2, #-16]                      // CHECK-NEXT: a21f0041
stur c1, [c2, #255]                     // CHECK-NEXT: a20ff041
stur c1, [c2, #-256]                    // CHECK-NEXT: a2100041
str c1, [c2, #-4096]!                   // CHECK-NEXT: a2100c41
str c1, [c2], #4080                     // CHECK-NEXT: a20ff441
str czr, [csp, #-16]!                   // CHECK-NEXT: a21fffff
str c1, [c2, x3]                        // CHECK-NEXT: a2236841
str c1, [c2, x3, lsl #4]                // CHECK-NEXT: a2237841
str c1, [c2, x3, sxtx]                  // CHECK-NEXT: a223e841
str c1, [c2, w3, uxtw]                  // CHECK-NEXT: a2234841
str c1, [c2, w3, sxtw #4]               // CHECK-NEXT: a223d841
str c1, [c2, w3, uxtw #0]               // CHECK-NEXT: a2234841
sttr c1, [c2, #32]                      // CHECK-NEXT: a2002841
stct x1, [c2]                           // CHECK-NEXT: c2c49041
stp c1, c3, [c2]                        // CHECK-NEXT: 42800c41
stp c1, c3, [c2, #1008]                 // CHECK-NEXT: 429f8c41
stp c1, c3, [c2, #-1024]!               // CHECK-NEXT: 62a00c41
stp c1, c3, [c2], #32                   // CHECK-NEXT: 22810c41
stnp c1, c3, [c2, #-16]                 // CHECK-NEXT: 623f8c41
stp czr, czr, [c0]                      // CHECK-NEXT: 42807c1f
ldr c1, #-32                            // CHECK-NEXT: 823fffc1
ldar c1, [c2]                           // CHECK-NEXT: 425ffc41
ldapr c1, [c2]                          // CHECK-NEXT: a23fc041
ldxr c1, [c2]                           // CHECK-NEXT: 225f7c41
ldaxr c1, [c2]                          // CHECK-NEXT: 225ffc41
stlr c1, [c2]                           // CHECK-NEXT: 421ffc41
ldxp c1, c3, [c2, #0]                   // CHECK-NEXT: 227f0c41
ldaxp c1, c3, [c2, #0]                  // CHECK-NEXT: 227f8c41
stxr w4, c1, [c2]                       // CHECK-NEXT: 22047c41
stlxr w4, c1, [c2]                      // CHECK-NEXT: 2204fc41
stxp w4, c1, c3, [c2]                   // CHECK-NEXT: 22240c41
stlxp w4, c1, c3, [c2]                  // CHECK-NEXT: 22248c41
cas c4, c1, [c2]                        // CHECK-NEXT: a2a47c41
swp c4, c1, [c2]                        // CHECK-NEXT: a2248041
casa c4, c1, [c2]                       // CHECK-NEXT: a2e47c41
swpa c4, c1, [c2]                       // CHECK-NEXT: a2a48041
casl c4, c1, [c2]                       // CHECK-NEXT: a2a4fc41
swpl c4, c1, [c2]                       // CHECK-NEXT: a2648041
casal c4, c1, [c2]                      // CHECK-NEXT: a2e4fc41
swpal c4, c1, [c2]                      // CHECK-NEXT: a2e48041
mrs c1, ctpidr_el0                      // CHECK-NEXT: c29bd041
mrs c1, ctpidr_el1                      // CHECK-NEXT: c298d081
mrs c1, ctpidrro_el0                    // CHECK-NEXT: c29bd061
mrs c1, rctpidr_el0                     // CHECK-NEXT: c29bd081
mrs c1, ddc                             // CHECK-NEXT: c29b4121
mrs c1, ddc_el0                         // CHECK-NEXT: c2984121
mrs c1, ddc_el1                         // CHECK-NEXT: c29c4121
mrs c1, rddc_el0                        // CHECK-NEXT: c29b4321
mrs c1, cid_el0                         // CHECK-NEXT: c29bd0e1
mrs c1, csp_el0                         // CHECK-NEXT: c2984101
mrs c1, csp_el1                         // CHECK-NEXT: c29c4101
mrs c1, rcsp_el0                        // CHECK-NEXT: c29f4161
mrs c1, celr_el1                        // CHECK-NEXT: c2984021
mrs c1, celr_el12                       // CHECK-NEXT: c29d4021
mrs c1, cvbar_el1                       // CHECK-NEXT: c298c001
MSR CTPIDR_EL0, C1                      // CHECK-NEXT: c28bd041
