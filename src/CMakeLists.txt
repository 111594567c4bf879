set(core_sources
    base/power.c base/structs.c
    problem/axis.c problem/dialect.c problem/finish.c problem/indices.c problem/problem.c
    problem/resolve.c problem/scaler.c problem/tensor.c
    cpu/blocks.c cpu/list.c cpu/portable/portable.c cpu/portable/unpool.c
    plan/estimate.c plan/parts.c plan/plan.c plan/run.c plan/select.c plan/suits.c plan/tail.c)
set(compare_sources
    cause.c compare.c fixed_windows.c float_mistakes.c index_cause.c integer_mistakes.c mix_ups.c
    trial.c values.c window.c)
list(TRANSFORM compare_sources PREPEND compare/)
set(host_sources cpu/detect.c host/axes.c host/flags.c host/names.c host/threads.c
    ${compare_sources})
# Compiled once for each instruction set. Plain C has only the general kernel.
set(general_sources
    finish/finisher.c finish/formulas.c finish/requantise.c frame/frame.c
    general/divisors.c general/fold.c general/general.c general/ladder.c general/layout.c
    general/outputs.c general/pass.c general/running.c general/scan.c general/short_scan.c
    general/steps.c general/stream.c)
# For the sets with SIMD_EVERY_KIND.
set(rare_sources general/indexed.c general/powers.c general/roots.c)
set(special_sources
    window/many_planes.c window/planar_window.c window/sliding_square.c
    window/small_planes_3x3.c window/small_window.c
    global/few_outputs.c global/long_reduction.c global/planar_global.c
    ordered/ordered.c)
list(TRANSFORM rare_sources PREPEND cpu/)
list(TRANSFORM general_sources PREPEND cpu/)
list(TRANSFORM special_sources PREPEND cpu/)

string(REPLACE "," ";" left_out "${NNPOOL_WITHOUT_ISAS}")
string(TOLOWER "${left_out}" left_out)
foreach(isa ${left_out})
  if(NOT isa MATCHES "^(avx512|avx2|sse41|neon|wasm|rvv|portable)$")
    message(FATAL_ERROR "NNPOOL_WITHOUT_ISAS: '${isa}' is not avx512, avx2, sse41, neon, wasm, rvv or portable")
  endif()
endforeach()

set(objects "")
set(isa_definitions)
set(for_size $<$<CONFIG:Release>:-Os>)

# These run once for a plan or a call, or else only for rare problems.
set(seldom_run general/layout.c general/steps.c global/few_outputs.c)
if(NOT NNPOOL_FREESTANDING)
  list(APPEND seldom_run portable/portable.c)
endif()
list(TRANSFORM seldom_run PREPEND cpu/)
set_source_files_properties(${seldom_run} PROPERTIES COMPILE_OPTIONS ${for_size})
# A comparison calls no code of the caller's, so nothing unwinds through it.
set_source_files_properties(${compare_sources} PROPERTIES
                            COMPILE_OPTIONS $<$<CONFIG:Release>:-fno-asynchronous-unwind-tables>)

# Both libraries are linked from the same objects. A parent project sees every function's name.
function(nnpool_add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE . ../include)
  # A plan is stored in the caller's opaque bytes.
  target_compile_options(${name} PRIVATE -fno-strict-aliasing -fno-math-errno)
  # Reading freshly stored fields as one vector stalls, which tiny layers notice.
  target_compile_options(${name} PRIVATE -fno-tree-slp-vectorize)
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden)
  if(NNPOOL_FREESTANDING)
    target_compile_definitions(${name} PRIVATE NNPOOL_HOSTED=0)
    target_compile_options(${name} PRIVATE -ffreestanding -fno-stack-protector)
  else()
    target_compile_definitions(${name} PRIVATE NNPOOL_HOSTED=1)
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
  set(objects ${objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

function(nnpool_add_instruction_set isa)
  if(isa IN_LIST left_out OR NOT (NNPOOL_SIMD OR isa STREQUAL portable))
    return()
  endif()
  set(sources ${general_sources})
  if(isa MATCHES "^(avx2|neon|portable)$")
    list(APPEND sources ${rare_sources})
  endif()
  if(isa STREQUAL rvv)
    list(APPEND sources cpu/global/few_outputs.c cpu/global/long_reduction.c
         cpu/global/planar_global.c cpu/scalable/line.c cpu/scalable/scalable.c)
  elseif(NOT isa STREQUAL portable)
    list(APPEND sources ${special_sources})
  endif()
  if(isa STREQUAL avx512)
    list(TRANSFORM sources REPLACE small_planes_3x3 narrow_pixels)
  endif()
  string(TOUPPER ${isa} upper)
  nnpool_add_objects(nnpool_${isa} ${sources})
  target_compile_definitions(nnpool_${isa} PRIVATE NNPOOL_SIMD_HEADER="cpu/simd/${isa}.h")
  # -O3 would only unroll what the kernels have unrolled already. Nothing unwinds through a kernel.
  target_compile_options(nnpool_${isa} PRIVATE
                         "$<$<CONFIG:Release>:-O2;-fno-asynchronous-unwind-tables>" ${ARGN})
  # Loops are still aligned.
  target_compile_options(nnpool_${isa} PRIVATE $<$<C_COMPILER_ID:GNU>:-falign-jumps=1>)
  # Linters would otherwise go through each kernel once for every set.
  if(NOT isa MATCHES "^(avx2|neon|wasm)$")
    set_target_properties(nnpool_${isa} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
  set(objects ${objects} PARENT_SCOPE)
  set(isa_definitions ${isa_definitions} NNPOOL_HAS_${upper}=1 PARENT_SCOPE)
endfunction()

if(NNPOOL_SIMD AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  # On Windows GCC may spill a 32-byte vector to a stack that it has aligned only to 16.
  set(unaligned_spills $<$<AND:$<PLATFORM_ID:Windows>,$<C_COMPILER_ID:GNU>>:-Wa,-muse-unaligned-vector-move>)
  # These passes of GCC's add a tenth to the kernels' size, and nothing to their speed.
  set(lean "$<$<C_COMPILER_ID:GNU>:-fno-tree-scev-cprop;-fno-tree-pre;-fno-code-hoisting;-fno-ivopts>")
  nnpool_add_instruction_set(avx512 -mavx512bw -mavx512vl -mavx512dq -mavx512vbmi -mavx512vnni -mbmi2
                             -mfma -mf16c ${unaligned_spills} "${lean}")
  nnpool_add_instruction_set(avx2 -mavx2 -mfma -mf16c ${unaligned_spills} "${lean}")
  nnpool_add_instruction_set(sse41 -msse4.1 ${for_size})
endif()

# The compiler knows the Arm profile and float ABI better than the processor's name does.
include(CheckCSourceCompiles)
function(nnpool_check_target result condition)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  check_c_source_compiles("#if !(${condition})\n#error\n#endif\nint main(void) { return 0; }" ${result})
endfunction()

nnpool_check_target(NNPOOL_NEON_IS_ON "__ARM_NEON && !__ARM_BIG_ENDIAN")
if(NNPOOL_NEON_IS_ON)
  nnpool_add_instruction_set(neon)
elseif(NOT NNPOOL_FREESTANDING)
  nnpool_check_target(NNPOOL_NEON_IS_OPTIONAL "__ARM_ARCH_7A__ && __ARM_FP && __linux__ && !__ARM_BIG_ENDIAN")
  if(NNPOOL_NEON_IS_OPTIONAL)
    nnpool_add_instruction_set(neon -mfpu=neon)
  endif()
endif()

nnpool_check_target(NNPOOL_SIMD128_IS_ON __wasm_simd128__)
if(NNPOOL_SIMD128_IS_ON)
  nnpool_add_instruction_set(wasm)
endif()

# The wrappers are written in clang's vector extensions.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL riscv64 AND NOT NNPOOL_FREESTANDING)
  nnpool_check_target(NNPOOL_RVV_IS_POSSIBLE "__linux__ && __riscv_flen >= 64 && __clang_major__ >= 19")
  nnpool_check_target(NNPOOL_RVV_IS_ON __riscv_v)
  if(NNPOOL_RVV_IS_POSSIBLE AND NNPOOL_RVV_IS_ON)
    nnpool_add_instruction_set(rvv)
  elseif(NNPOOL_RVV_IS_POSSIBLE)
    nnpool_add_instruction_set(rvv -march=rv64gcv)
  endif()
endif()

# NEON has every kind already.
nnpool_check_target(NNPOOL_IS_LITTLE_ENDIAN "__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__")
if(NNPOOL_IS_LITTLE_ENDIAN AND NOT NNPOOL_FREESTANDING AND NOT (NNPOOL_NEON_IS_ON AND TARGET nnpool_neon))
  # Where a vector is sixteen scalars, clang may decline to unroll.
  nnpool_add_instruction_set(portable ${for_size} $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
endif()

nnpool_check_target(NNPOOL_IS_CORTEX_M "__ARM_ARCH_PROFILE == 'M'")
if(NNPOOL_IS_CORTEX_M OR (NNPOOL_FREESTANDING AND NOT isa_definitions))
  set(mcu_sources float.c integer.c layer.c long_average.c requantise.c sweep.c window_2d.c)
  list(TRANSFORM mcu_sources PREPEND cpu/masked/)
  nnpool_add_objects(nnpool_mcu ${mcu_sources})
  target_compile_options(nnpool_mcu PRIVATE ${NNPOOL_MCU_OPTIONS})
endif()

nnpool_add_objects(nnpool_core ${core_sources})
target_compile_definitions(nnpool_core PRIVATE ${isa_definitions})
target_compile_options(nnpool_core PRIVATE $<$<CONFIG:Release>:-O2>)

set(dependencies "")
if(NOT NNPOOL_FREESTANDING)
  nnpool_add_objects(nnpool_host ${host_sources})
  if(UNIX)
    list(APPEND dependencies m) # sqrt(), where it is not an instruction
  endif()
  if(NNPOOL_OPENMP)
    find_package(OpenMP COMPONENTS C)
  endif()
  if(NNPOOL_OPENMP AND OpenMP_C_FOUND)
    find_package(Threads REQUIRED)
    list(APPEND dependencies OpenMP::OpenMP_C Threads::Threads)
    target_link_libraries(nnpool_host PRIVATE ${dependencies})
  endif()
endif()

if(NNPOOL_HAS_OPENCL)
  # In the order in which the device compiles them.
  set(device_sources ../../problem/formula.h params.h lanes.cl memory.cl geometry.cl
      division.cl formulas.cl finish.cl direct.cl global.cl one_axis.cl small_window.cl)
  list(TRANSFORM device_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/opencl/kernels/)
  add_custom_command(OUTPUT opencl_source.c VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DFILES=${device_sources}" -DNAME=nnpool_opencl_packed_source
            -DDEFLATE=ON -DOUTPUT=opencl_source.c -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${device_sources} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  set(opencl_sources context.c devices.c enqueue.c plan.c programs.c reasons.c run.c
      launch/direct.c launch/global.c launch/launch.c launch/options.c launch/passes.c
      launch/separable.c launch/small_window.c launch/support.c)
  list(TRANSFORM opencl_sources PREPEND opencl/)
  nnpool_add_objects(nnpool_opencl ${opencl_sources} ${CMAKE_CURRENT_BINARY_DIR}/opencl_source.c)
  target_sources(nnpool_opencl PRIVATE opencl/entry.c opencl/folder_cache.c opencl/inflate.c
                 opencl/library.c opencl/memory_cache.c opencl/plan_launches.c)
  target_compile_definitions(nnpool_opencl PRIVATE _POSIX_C_SOURCE=200809L)
  find_package(Threads REQUIRED)
  target_link_libraries(nnpool_opencl PRIVATE Threads::Threads)
  list(APPEND dependencies Threads::Threads ${CMAKE_DL_LIBS})
elseif(NOT NNPOOL_FREESTANDING)
  nnpool_add_objects(nnpool_opencl opencl/absent.c)
endif()

if(NOT NNPOOL_FREESTANDING)
  set(graph_sources arena.c cascade.c compile.c execution.c forms.c infer.c model.c nnapi.c nnrt.c
      on_cpu.c operands.c order.c report.c tasks.c visit.c)
  list(TRANSFORM graph_sources PREPEND graph/)
  nnpool_add_objects(nnpool_graph ${graph_sources})
  target_link_libraries(nnpool_graph PRIVATE ${dependencies})
  if(NNPOOL_HAS_OPENCL)
    target_sources(nnpool_graph PRIVATE graph/on_opencl.c)
    target_compile_definitions(nnpool_graph PRIVATE NNPOOL_HAS_OPENCL=1 _POSIX_C_SOURCE=200809L)
  endif()
endif()

# These only arrange the work that kernels and devices do.
foreach(name nnpool_host nnpool_graph nnpool_opencl)
  if(TARGET ${name})
    target_compile_options(${name} PRIVATE ${for_size})
  endif()
endforeach()

function(nnpool_add_library name type)
  add_library(${name} ${type} ${objects})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  # An installed package finds these again, in its consumer's language.
  target_link_libraries(${name} PRIVATE "$<BUILD_INTERFACE:${dependencies}>")
  set_target_properties(${name} PROPERTIES OUTPUT_NAME nnpool
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

nnpool_add_library(nnpool STATIC)
add_library(nnpool::nnpool ALIAS nnpool)
set(nnpool_dependencies "${dependencies}" PARENT_SCOPE)
set(nnpool_openmp_flags "${OpenMP_C_FLAGS}" PARENT_SCOPE)

get_property(can_share GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS)
if(NNPOOL_SHARED AND can_share AND NOT NNPOOL_FREESTANDING)
  nnpool_add_library(nnpool_shared SHARED)
  add_library(nnpool::shared ALIAS nnpool_shared)
  set_target_properties(nnpool_shared PROPERTIES EXPORT_NAME shared VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR})
  if(WIN32)
    include(../cmake/dll-exports.cmake)
    set_target_properties(nnpool_shared PROPERTIES SUFFIX -${PROJECT_VERSION_MAJOR}.dll)
  endif()
endif()
