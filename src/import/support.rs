//! The one table of what the importer honours, ignores and refuses. A name that is not here is refused.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::dsl::diagnostic::{Result, Span, fail};

bitflags::bitflags! {
    /// What the honoured words mean.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u64 {
        // These five have the bits of `ir::Marks`.
        const NSW = 1;
        const NUW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const VOLATILE = 1 << 5;
        const ATOMIC = 1 << 6;
        const SEQUENTIAL = 1 << 7;
        const SIGN_EXTEND = 1 << 8;
        const ZERO_EXTEND = 1 << 9;
        const BY_VALUE = 1 << 10;
        const RESULT = 1 << 11;
        const TAIL = 1 << 12;
        const COLD = 1 << 13;
        const RETURNS_TWICE = 1 << 14;
        const FOR_SIZE = 1 << 15;
        const FRAME_POINTER = 1 << 16;
        const NO_RED_ZONE = 1 << 17;
        const NO_TAIL_CALLS = 1 << 18;
        const PRIVATE = 1 << 19;
        const INTERNAL = 1 << 20;
        const WEAK = 1 << 21;
        const COMMON = 1 << 22;
        const DEFINED_ELSEWHERE = 1 << 23;
        const HIDDEN = 1 << 24;
        const PROTECTED = 1 << 25;
        const DSO_LOCAL = 1 << 26;
        const FRAME_POINTER_UNLESS_LEAF = 1 << 27;
        const STACK_ALIGNED = 1 << 28;
        const ACQUIRE = 1 << 32;
        const RELEASE = 1 << 33;
        const SINGLE_THREAD = 1 << 34;
        const UNALIGNED = 1 << 35;
        const MUST_TAIL = 1 << 36;
        const THREAD_LOCAL = 1 << 37;
        const INITIAL_EXEC = 1 << 38;
        const LOCAL_EXEC = 1 << 39;
        const KEEPS_DUPLICATES = 1 << 40;
        const NO_JUMP_TABLES = 1 << 41;
        const PROBES_STACK = 1 << 42;
        const PROTECTS_STACK = 1 << 43;
        const ALWAYS_PROTECTS_STACK = 1 << 44;
        const MARKS_TARGETS = 1 << 45;
        const SIGNS_RETURN = 1 << 46;
        const SIGNS_RETURN_UNLESS_LEAF = 1 << 47;
        const SHADOW_STACK = 1 << 48;
        const RESERVES_REGISTERS = 1 << 49;
        const EXECUTABLE = 1 << 50;
        const WIDE_REGISTERS = 1 << 51;
        const NO_PLT = 1 << 52;
        const NO_BUILTINS = 1 << 53;
        const INITIALISED_ELSEWHERE = 1 << 54;
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Category {
    /// An attribute, a calling convention, a linkage, a flag or an instruction that we lack. `word(` is the form
    /// with any arguments, where that is treated differently.
    Word,
    /// `"key"="value"`, listed as `key=value` or, for any value, as `key`.
    StringAttribute,
    /// Listed without its sign if either sign is treated alike.
    TargetFeature,
    OperandBundle,
    /// Listed as `name=value` or, for any value, as `name`.
    ModuleFlag,
}

#[derive(Clone, Copy)]
enum Treatment {
    Honoured(Flags),
    /// A hint or a promise that the code is right without.
    Harmless,
    /// With what it is, for the message.
    Refused(&'static str),
}

use Category::*;
use Treatment::*;

/// Honoured with nothing to note, because the code always complies.
const ALWAYS: Treatment = Honoured(Flags::empty());

/// Names are separated by commas.
#[rustfmt::skip]
const TABLE: &[(Category, Treatment, &str)] = &[
    // Flags of instructions.
    (Word, Honoured(Flags::NSW), "nsw"),
    (Word, Honoured(Flags::NUW), "nuw"),
    (Word, Honoured(Flags::EXACT), "exact"),
    (Word, Honoured(Flags::DISJOINT), "disjoint"),
    (Word, Honoured(Flags::NNEG), "nneg"),
    (Word, Honoured(Flags::VOLATILE), "volatile"),
    (Word, Honoured(Flags::ATOMIC), "atomic"),
    (Word, ALWAYS, "unordered, monotonic"),
    (Word, Honoured(Flags::ACQUIRE), "acquire"),
    (Word, Honoured(Flags::RELEASE), "release"),
    (Word, Honoured(Flags::ACQUIRE.union(Flags::RELEASE)), "acq_rel"),
    (Word, Honoured(Flags::SINGLE_THREAD), "syncscope(\"singlethread\")"),
    (Word, Honoured(Flags::SEQUENTIAL), "seq_cst"),
    (Word, Harmless, "inbounds, nusw, inrange, samesign, syncscope, fast, nnan, ninf, nsz, arcp, contract, afn, \
        reassoc"),
    (Word, Harmless, "sideeffect, alignstack, alignstack(8), inteldialect"),
    (Word, Refused("instruction"), "va_arg, callbr, catchswitch, catchpad, catchret, cleanuppad, cleanupret, \
        addrspacecast, ptrauth, no_cfi, dso_local_equivalent, uselistorder, uselistorder_bb"),
    (Word, Refused("type"), "token, x86_amx, x86_mmx, ppc_fp128, vscale, addrspace"),

    // Linkage.
    (Word, ALWAYS, "external, appending, default, dso_preemptable"),
    (Word, Honoured(Flags::PRIVATE), "private"),
    (Word, Honoured(Flags::INTERNAL), "internal"),
    (Word, Honoured(Flags::WEAK), "weak, weak_odr, linkonce, linkonce_odr, extern_weak"),
    (Word, Honoured(Flags::COMMON), "common"),
    (Word, Honoured(Flags::DEFINED_ELSEWHERE), "available_externally"),
    (Word, Honoured(Flags::HIDDEN), "hidden"),
    (Word, Honoured(Flags::PROTECTED), "protected"),
    (Word, Honoured(Flags::DSO_LOCAL), "dso_local"),
    (Word, Harmless, "unnamed_addr, local_unnamed_addr"),
    (Word, Honoured(Flags::INITIALISED_ELSEWHERE), "externally_initialized"),
    (Word, Honoured(Flags::THREAD_LOCAL), "thread_local"),
    (Word, Honoured(Flags::THREAD_LOCAL.union(Flags::INITIAL_EXEC)), "thread_local(initialexec)"),
    (Word, Honoured(Flags::THREAD_LOCAL.union(Flags::LOCAL_EXEC)), "thread_local(localexec)"),
    (Word, ALWAYS, "any"),
    (Word, Honoured(Flags::KEEPS_DUPLICATES), "nodeduplicate"),
    (Word, Refused("kind of comdat"), "exactmatch, largest, samesize"),
    (Word, Refused("property of a global"), "dllimport, dllexport, partition, code_model, gc, prefix, prologue, \
        no_sanitize_address, no_sanitize_hwaddress, sanitize_address_dyninit, sanitize_memtag"),

    // Calling conventions. No caller of a `fastcc` function can tell it from a C one.
    (Word, ALWAYS, "ccc, fastcc, x86_64_sysvcc"),
    (Word, Refused("calling convention"), "cc, coldcc, tailcc, swiftcc, swifttailcc, ghccc, anyregcc, \
        preserve_mostcc, preserve_allcc, preserve_nonecc, cxx_fast_tlscc, win64cc, x86_stdcallcc, x86_fastcallcc, \
        x86_thiscallcc, x86_vectorcallcc, x86_regcallcc, x86_intrcc"),

    // Attributes of parameters and results. `align`, `byval`, `sret` and `elementtype` are in the grammar.
    (Word, Honoured(Flags::STACK_ALIGNED), "alignstack(16)"),
    (Word, Honoured(Flags::SIGN_EXTEND), "signext"),
    (Word, Honoured(Flags::ZERO_EXTEND), "zeroext"),
    (Word, Harmless, "noundef, nonnull, noalias, nocapture, captures, readonly, readnone, writeonly, writable, \
        returned, dereferenceable, dereferenceable_or_null, range, nofpclass, initializes, dead_on_unwind, \
        dead_on_return, immarg, allocalign, allocptr, noext"),
    (Word, Refused("attribute"), "inreg, nest, byref, inalloca, preallocated, swiftself, swiftasync, swifterror"),

    // Attributes of functions.
    (Word, Honoured(Flags::NO_PLT), "nonlazybind"),
    (Word, Honoured(Flags::NO_BUILTINS), "nobuiltin"),
    (Word, Honoured(Flags::COLD), "cold, noreturn"),
    (Word, Honoured(Flags::RETURNS_TWICE), "returns_twice"),
    (Word, Honoured(Flags::FOR_SIZE), "optsize, minsize"),
    (Word, Honoured(Flags::NO_RED_ZONE), "noredzone"),
    (Word, Honoured(Flags::PROTECTS_STACK), "ssp, sspstrong"),
    (Word, Honoured(Flags::PROTECTS_STACK.union(Flags::ALWAYS_PROTECTS_STACK)), "sspreq"),
    (Word, ALWAYS, "uwtable, null_pointer_is_valid"),
    (Word, Harmless, "nounwind, willreturn, mustprogress, norecurse, nosync, nofree, nocallback, memory, argmemonly, \
        inaccessiblememonly, inaccessiblemem_or_argmemonly, speculatable, nocreateundeforpoison, convergent, \
        noduplicate, nomerge, noipa, nooutline, flatten, denormal_fpenv, noinline, alwaysinline, inlinehint, optnone, \
        optdebug, hot, builtin, allocsize, allockind, nossp, noprofile, skipprofile, nosanitize_bounds, \
        nosanitize_coverage, disable_sanitizer_instrumentation, nodivergencesource, optforfuzzing, \
        vscale_range, coro_only_destroy_when_complete, coro_elide_safe"),
    (Word, Refused("attribute"), "alignstack(, nocf_check, safestack, shadowcallstack, \
        speculative_load_hardening, naked, strictfp, noimplicitfloat, jumptable, fn_ret_thunk_extern, \
        presplitcoroutine, sanitize_address, sanitize_memory, sanitize_thread, sanitize_hwaddress"),
    (StringAttribute, Honoured(Flags::FRAME_POINTER), "frame-pointer=all, frame-pointer=non-leaf, \
        frame-pointer=reserved"),
    (StringAttribute, Honoured(Flags::FRAME_POINTER_UNLESS_LEAF), "frame-pointer=non-leaf-no-reserve"),
    (StringAttribute, Honoured(Flags::NO_TAIL_CALLS), "disable-tail-calls=true"),
    (StringAttribute, Honoured(Flags::NO_JUMP_TABLES), "no-jump-tables=true"),
    (StringAttribute, Honoured(Flags::NO_BUILTINS), "no-builtins, no-builtin-memcmp, no-builtin-bcmp"),
    (StringAttribute, Honoured(Flags::PROBES_STACK), "probe-stack=inline-asm, probe-stack=__rust_probestack"),
    (StringAttribute, Honoured(Flags::MARKS_TARGETS), "branch-target-enforcement=, branch-target-enforcement=true"),
    (StringAttribute, Honoured(Flags::SIGNS_RETURN), "sign-return-address=all"),
    (StringAttribute, Honoured(Flags::SIGNS_RETURN_UNLESS_LEAF), "sign-return-address=non-leaf"),
    (StringAttribute, ALWAYS, "stack-probe-size=4096, stack-probe-size=65536, sign-return-address-key=a_key, \
        guarded-control-stack"),
    (StringAttribute, Harmless, "no-jump-tables=false, branch-target-enforcement=false, sign-return-address=none, \
        branch-protection-pauth-lr=false, thunk, fmv-features, dontcall-warn, \
        sample-profile-suffix-elision-policy, use-sample-profile, vector-function-abi-variant, llvm.assume"),
    (StringAttribute, Harmless, "frame-pointer=none, disable-tail-calls=false, use-soft-float=false, target-cpu, \
        tune-cpu, min-legal-vector-width, prefer-vector-width, stack-protector-buffer-size, no-trapping-math, \
        no-infs-fp-math, no-nans-fp-math, no-signed-zeros-fp-math, unsafe-fp-math, approx-func-fp-math, \
        less-precise-fpmad, denormal-fp-math, denormal-fp-math-f32, reciprocal-estimates, alloc-family, \
        alloc-variant-zeroed, no-builtin-*, function-inline-cost-multiplier, function-inline-cost, \
        warn-stack-size, modular-format"),
    (StringAttribute, Refused("attribute"), "probe-stack, split-stack, stackrealign, zero-call-used-regs, \
        patchable-function, patchable-function-entry, patchable-function-prefix, fentry-call, \
        no_caller_saved_registers, instrument-function-entry-inlined, instrument-function-exit-inlined, \
        dontcall-error"),

    // A feature that only allows more instructions is harmless, since the code keeps to the baseline.
    (TargetFeature, ALWAYS, "+64bit, +cmov, +cx8, +fxsr, +mmx, +sse, +sse2, +x87, +v8a, +fp-armv8, +neon"),
    (TargetFeature, Honoured(Flags::RESERVES_REGISTERS), "+reserve-*"),
    (TargetFeature, Honoured(Flags::WIDE_REGISTERS), "+avx"),
    (TargetFeature, Harmless, "outline-atomics, fmv, v8.*, v9*, crc, crypto, sha2, lse, rdm, dotprod, fullfp16, rcpc, \
        ras, bti, pauth, gcs, aes, sha3, sm4, sve*, sme*, bf16, i8mm, fp16fml, complxnum, jsconv, ccidx, ccdp, ccpp, \
        dit, flagm, altnzcv, fptoint, fpac, lse2, mte, perfmon, predres, rand, rcpc-immo, sb, spe*, ssbs, trbe, ete, \
        wfxt, hbc, mops, cssc, f32mm, f64mm, ls64, brbe, cmpbr, cpa, f16f32dot, faminmax, fprcvt, hinte, lsui, lut, \
        mec, occmo, rasv2, rme"),
    (TargetFeature, Harmless, "sse3, ssse3, sse4.1, sse4.2, sse4a, avx*, amx*, fma, fma4, xop, f16c, bmi, bmi2, tbm, \
        lzcnt, popcnt, adx, aes, vaes, pclmul, vpclmulqdq, gfni, sha, sha512, sm3, sm4, crc32, cx16, sahf, movbe, \
        movdir*, movrs, rdrnd, rdseed, rdpid, rdpru, fsgsbase, xsave*, prfchw, prefetchi, clflushopt, clwb, clzero, \
        cldemote, invpcid, mwaitx, pku, sgx, shstk, rtm, lwp, kl, widekl, wbnoinvd, waitpkg, serialize, tsxldtrk, \
        uintr, hreset, enqcmd, pconfig, ptwrite, raoint, cmpccxadd, usermsr, evex512, egpr, push2pop2, ppx, ndd, \
        ccmp, cf, nf, zu, jmpabs, 3dnow*, -mmx, -x87"),
    (TargetFeature, Refused("target feature"), "-sse, -sse2, -cmov, -neon, -fp-armv8, +strict-align, \
        +soft-float, +retpoline*, +lvi*, +seses, +harden-sls*"),

    (OperandBundle, Harmless, "align, nonnull, dereferenceable, dereferenceable_or_null, noundef, separate_storage, \
        cold, ignore"),
    (OperandBundle, Refused("operand bundle"), "deopt, funclet, gc-transition, gc-live, kcfi, ptrauth, cfguardtarget, \
        preallocated"),

    (ModuleFlag, Honoured(Flags::EXECUTABLE), "PIE Level"),
    (ModuleFlag, Honoured(Flags::MARKS_TARGETS), "cf-protection-branch, branch-target-enforcement"),
    (ModuleFlag, Honoured(Flags::SHADOW_STACK), "cf-protection-return, guarded-control-stack"),
    (ModuleFlag, Honoured(Flags::SIGNS_RETURN_UNLESS_LEAF), "sign-return-address"),
    (ModuleFlag, Honoured(Flags::SIGNS_RETURN), "sign-return-address-all"),
    (ModuleFlag, Honoured(Flags::PROBES_STACK), "probe-stack=inline-asm"),
    (ModuleFlag, ALWAYS, "stack-probe-size=4096, stack-probe-size=65536"),
    (ModuleFlag, ALWAYS, "PIC Level, uwtable, Code Model=1, direct-access-external-data"),
    (ModuleFlag, Harmless, "wchar_size, frame-pointer, Dwarf Version, Debug Info Version, \
        debug-info-assignment-tracking, RtLibUseGOT, SemanticInterposition, ThinLTO, EnableSplitLTOUnit, UnifiedLTO, \
        CG Profile, ProfileSummary, Large Data Threshold, cf-protection-branch=0, cf-protection-return=0, \
        branch-target-enforcement=0, sign-return-address=0, sign-return-address-all=0, \
        sign-return-address-with-bkey=0, guarded-control-stack=0, branch-protection-pauth-lr=0, PIE Level=0, \
        Virtual Function Elim, openmp, ptrauth-sign-personality=0, ptrauth-elf-got=0, ptrauth-init-fini=0, \
        ptrauth-init-fini-address-discrimination=0, aarch64-elf-pauthabi-platform, aarch64-elf-pauthabi-version=0"),
    (ModuleFlag, Refused("module flag"), "Code Model, sign-return-address-with-bkey, branch-protection-pauth-lr, \
        override-stack-alignment, kcfi, stack-protector-guard, function_return_thunk_extern, \
        indirect_branch_cs_prefix"),
];

static INDEX: LazyLock<FxHashMap<(Category, &str), Treatment>> = LazyLock::new(|| {
    let rows = TABLE
        .iter()
        .flat_map(|&(category, treatment, names)| names.split(", ").map(move |name| ((category, name), treatment)));
    rows.collect()
});

/// Looks up the spellings of one name, most specific first. An entry that ends in `*` stands for a prefix.
pub fn check(category: Category, spellings: &[&str], span: Span) -> Result<Flags> {
    let by_prefix = || {
        let matches =
            |name: &str| name.strip_suffix('*').is_some_and(|prefix| spellings.iter().any(|it| it.starts_with(prefix)));
        TABLE.iter().find(|row| row.0 == category && row.2.split(", ").any(matches)).map(|row| row.1)
    };
    let what = match spellings.iter().find_map(|&name| INDEX.get(&(category, name)).copied()).or_else(by_prefix) {
        Some(Honoured(flags)) => return Ok(flags),
        Some(Harmless) => return Ok(Flags::empty()),
        Some(Refused(what)) => what,
        None => ["word", "attribute", "target feature", "operand bundle", "module flag"][category as usize],
    };
    fail!(span, "the {what} `{}` is not supported", spellings[0].trim_end_matches('='))
}
