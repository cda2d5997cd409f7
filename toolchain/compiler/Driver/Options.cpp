// SPDX-License-Identifier: BSD-2-Clause

#include "Driver/Driver.h"

#include "clang/Driver/Options.h"
#include "llvm/TargetParser/Triple.h"

using namespace clang;
using namespace clang::driver::options;
using namespace llvm;
using namespace llvm::opt;
using namespace morello;

/// Options that say what is so in any case, or ask for a defence that bounds
/// and sentries give already.
static bool isRedundant(const Arg &A) {
  StringRef Value = A.getNumValues() ? A.getValue() : "";
  switch (A.getOption().getID()) {
  case OPT_march_EQ:
    return Value == "morello" || Value == "morello+c64";
  case OPT_mabi_EQ:
    return Value == "purecap";
  case OPT_mcpu_EQ:
    return Value == "rainier" || Value == "morello";
  case OPT_target: {
    Triple T(Triple::normalize(Value));
    return T.getArch() == Triple::aarch64 && T.isOSLinux();
  }
  case OPT_fuse_ld_EQ:
    return Value == "lld";
  case OPT_mbranch_protection_EQ:
    return Value == "none";
  case OPT_mcmodel_EQ:
    return Value == "small";
  case OPT_mtune_EQ:
  case OPT_no_pie:
  case OPT_rdynamic:
  case OPT_static_libgcc:
  case OPT_mlittle_endian:
  case OPT_mno_outline_atomics:
  case OPT_fstack_protector:
  case OPT_fstack_protector_strong:
  case OPT_fstack_protector_all:
  case OPT_fstack_clash_protection:
  case OPT_fno_integrated_as:
  case OPT_fexceptions: // Nothing throws, as there is no unwinder.
    return true;
  default:
    return false;
  }
}

/// Why an option cannot work, or null if it can.
static const char *whyUnsupported(const Arg &A) {
  const Option &O = A.getOption();
  switch (O.getID()) {
  case OPT_shared:
  case OPT_pie:
  case OPT_static_pie:
  case OPT_shared_libgcc:
    return "pure-capability programs are linked statically, at a fixed address";
  case OPT_flto_EQ:
    return "there is no link-time optimisation";
  case OPT_fsanitize_EQ:
  case OPT_fsanitize_coverage:
    return "there are no sanitizers";
  case OPT_p:
  case OPT_pg:
  case OPT_coverage:
  case OPT_fprofile_arcs:
  case OPT_ftest_coverage:
  case OPT_fprofile_generate:
  case OPT_fprofile_generate_EQ:
  case OPT_fprofile_instr_generate:
  case OPT_fprofile_instr_generate_EQ:
  case OPT_fprofile_use_EQ:
  case OPT_fprofile_instr_use_EQ:
  case OPT_fxray_instrument:
  case OPT_fpatchable_function_entry_EQ:
    return "there is no profiling";
  case OPT_fopenmp:
  case OPT_fopenmp_EQ:
  case OPT_fblocks:
  case OPT_fsplit_stack:
  case OPT_femulated_tls:
    return "its run-time library does not exist here";
  case OPT_gsplit_dwarf:
  case OPT_gsplit_dwarf_EQ:
    return "debug information stays in the object";
  case OPT_fstack_usage:
  case OPT_ftime_trace:
  case OPT_ftime_trace_EQ:
    return "that report is not written";
  case OPT_save_temps_EQ:
    return "use -E or -S to see a stage";
  case OPT_fplugin_EQ:
  case OPT_fpass_plugin_EQ:
  case OPT_fuse_ld_EQ:
  case OPT_ld_path_EQ:
  case OPT_driver_mode:
  case OPT_config:
    return "the compiler, assembler and linker are fixed";
  case OPT_target:
  case OPT_march_EQ:
  case OPT_mcpu_EQ:
  case OPT_mabi_EQ:
  case OPT_mbig_endian:
    return "the only target is -march=morello -mabi=purecap";
  case OPT_momit_leaf_frame_pointer:
  case OPT_mno_omit_leaf_frame_pointer:
  case OPT_mms_bitfields:
  case OPT_mno_ms_bitfields:
    return nullptr;
  default:
    if (O.matches(OPT_m_Group) || A.getSpelling().starts_with("-ffixed-x"))
      return "the code generator has no such choice";
    return nullptr;
  }
}

/// Adds arguments of ours, which need not be used.
static void addQuietly(ArgStringList &Line, ArrayRef<const char *> Ours) {
  Line.push_back("--start-no-unused-arguments");
  append_range(Line, Ours);
  Line.push_back("--end-no-unused-arguments");
}

static bool willLink(const ArgList &Args) {
  return Args.hasArg(OPT_INPUT, OPT__DASH_DASH, OPT_l, OPT_Wl_COMMA,
                     OPT_Xlinker) &&
         !Args.hasArg(OPT_Action_Group, OPT_M, OPT_MM);
}

ArgStringList morello::translateOptions(const InputArgList &Args,
                                        StringRef Prefix,
                                        DiagnosticsEngine &Diags) {
  ArgStringList Line = {ProgramName, "--no-default-config",
                        Args.MakeArgString("--sysroot=" + Prefix)};
  // With a folder of its own, clang does not search the machine for a GCC.
  addQuietly(Line, {Args.MakeArgString("--gcc-toolchain=" + Prefix), "-fno-pic",
                    "-mno-outline-atomics", "-static", "-nostdlib"});
  bool Libraries = willLink(Args) && !Args.hasArg(OPT_nostdlib, OPT_r);
  if (Libraries && !Args.hasArg(OPT_nostartfiles))
    addQuietly(Line, {"-Xlinker", Args.MakeArgString(Prefix + "/lib/crt1.o")});

  for (const Arg *A : Args) {
    if (isRedundant(*A))
      continue;
    if (const char *Reason = whyUnsupported(*A))
      error(Diags,
            "'" + A->getAsString(Args) + "' is not supported: " + Reason);
    else if (A->getOption().matches(OPT_pthread)) // Our -nostdlib ignores it.
      addQuietly(Line, {"-pthread"});
    else if (A->getOption().matches(OPT__DASH_DASH)) // Ours must follow it.
      for (StringRef Input : A->getValues())
        Line.push_back(
            Args.MakeArgString((Input.starts_with("-") ? "./" : "") + Input));
    else if (!is_contained({OPT_nostartfiles, OPT_nodefaultlibs, OPT_nolibc},
                           A->getOption().getID()))
      (A->getAlias() ? A->getAlias() : A)->render(Args, Line);
  }

  if (Libraries && !Args.hasArg(OPT_nodefaultlibs)) {
    if (!Args.hasArg(OPT_nolibc))
      addQuietly(Line, {"-lc"});
    addQuietly(Line, {"-lbuiltins"});
  }
  return Line;
}
