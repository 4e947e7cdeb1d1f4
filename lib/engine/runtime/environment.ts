/** What a process must be started with before it loads TensorFlow; the allocator reads these only at start. */
export function trainerEnvironment(
  options: { threads?: number; precision?: string } = {},
): NodeJS.ProcessEnv {
  const threads = options.threads === undefined ? undefined : String(options.threads);
  return {
    TF_CPP_MIN_LOG_LEVEL: '2',
    TF_ENABLE_ONEDNN_OPTS: '1',
    // By default it keeps the kernels of 1,024 shapes, and few shapes ever come twice.
    ONEDNN_PRIMITIVE_CACHE_CAPACITY: '32',
    TF_FORCE_GPU_ALLOW_GROWTH: 'true',
    // Huge pages spare a step most of its address translations. Small freed blocks stay in the heap for the next step.
    GLIBC_TUNABLES: 'glibc.malloc.hugetlb=1',
    MALLOC_MMAP_THRESHOLD_: String(2 ** 25),
    MALLOC_TRIM_THRESHOLD_: String(2 ** 28),
    MALLOC_ARENA_MAX: '1',
    ...process.env,
    ...(threads && { TF_NUM_INTRAOP_THREADS: threads }),
    ...(options.precision !== 'tf32' && { NVIDIA_TF32_OVERRIDE: '0' }),
  };
}

/** The two lines that TensorFlow prints as it loads, whatever its log level. */
export function isTensorFlowNotice(line: string): boolean {
  return /before absl::InitializeLog\(\)|oneDNN custom operations are on/.test(line);
}
