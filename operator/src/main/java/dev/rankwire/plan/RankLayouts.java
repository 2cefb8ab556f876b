package dev.rankwire.plan;

import dev.rankwire.Reason;
import dev.rankwire.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Lays an engine's ranks over pods and GPUs, as the engine's own launcher does. */
public final class RankLayouts {
  public static final int MAX_RANKS = 4096;

  private RankLayouts() {}

  /**
   * The ranks of one engine instance. A world smaller than a pod leaves that pod's last GPUs idle.
   *
   * @param baseGpuId SGLang's {@code --base-gpu-id}; 0 for vLLM
   * @param gpuIdStep SGLang's {@code --gpu-id-step}; 1 for vLLM
   */
  public static RankLayout of(Parallelism sizes, int gpusPerPod, int baseGpuId, int gpuIdStep) {
    checkSizes(sizes);
    if (baseGpuId < 0 || baseGpuId >= gpusPerPod || gpuIdStep < 1) {
      throw invalid(
          "--base-gpu-id %s with --gpu-id-step %s selects none of the pod's %s GPUs. Use a base below the GPU count and a step of at least 1.",
          baseGpuId, gpuIdStep, gpusPerPod);
    }
    int world = sizes.worldSize();
    int ranksPerPod = Math.min(world, (gpusPerPod - baseGpuId - 1) / gpuIdStep + 1);
    if (world % ranksPerPod != 0) {
      throw invalid(
          "The world size, %s, does not divide into pods of %s GPUs. Change the parallel sizes, or give each pod a number of GPUs (gpusPerPod) that divides %s.",
          world, ranksPerPod, world);
    }
    List<Rank> ranks =
        switch (sizes.engine()) {
          case SGLang -> sglang(sizes, ranksPerPod, baseGpuId, gpuIdStep);
          case vLLM, Other -> vllm(sizes, ranksPerPod);
        };
    return new RankLayout(world / ranksPerPod, List.copyOf(ranks));
  }

  /** For an engine whose sizes are hidden. */
  public static RankLayout unsized(int gpus) {
    return new RankLayout(
        1,
        IntStream.range(0, gpus).mapToObj(gpu -> new Rank(0, gpu, gpu, 0, 0, gpu)).toList(),
        false);
  }

  /** Refuses sizes with which the engine cannot start. */
  public static void checkSizes(Parallelism sizes) {
    if (IntStream.of(sizes.tensor(), sizes.pipeline(), sizes.data(), sizes.context())
        .anyMatch(size -> size < 1)) {
      throw invalid("Every parallel size must be at least 1.");
    }
    int replicas = sizes.dataParallelAttention() ? 1 : sizes.data();
    if ((double) sizes.tensor() * sizes.pipeline() * replicas * sizes.repeatsForContext()
        > MAX_RANKS) {
      throw invalid(
          "One engine instance may have at most %s ranks. Lower tensorParallelSize, pipelineParallelSize or dataParallelSize.",
          MAX_RANKS);
    }
    if (sizes.dataParallelAttention() && sizes.engine() == Engine.vLLM) {
      throw invalid(
          "dataParallelAttention is SGLang's. Remove it: vLLM runs dataParallelSize replicas of tensorParallelSize ranks.");
    }
    long attentionGroups = (long) sizes.context() * (sizes.data() / replicas);
    if (sizes.engine() == Engine.SGLang && sizes.tensor() % attentionGroups != 0) {
      throw invalid(
          "tensorParallelSize, %s, must be a multiple of %s, which is %s.",
          sizes.tensor(),
          sizes.dataParallelAttention()
              ? "dataParallelSize x contextParallelSize under dataParallelAttention"
              : "contextParallelSize",
          attentionGroups);
    }
  }

  private static List<Rank> sglang(Parallelism sizes, int ranksPerPod, int base, int step) {
    int tensor = sizes.tensor();
    if (!sizes.dataParallelAttention() && sizes.data() > 1 && ranksPerPod < sizes.worldSize()) {
      throw invalid(
          "SGLang runs plain data parallelism in one pod only, and %s ranks do not fit %s GPUs. Write dataParallelAttention: true if the command hides --enable-dp-attention; else lower the data-parallel size and add replicas.",
          sizes.worldSize(), ranksPerPod);
    }
    if (!nest(tensor, ranksPerPod)) {
      throw invalid(
          "SGLang gives a pod whole pipeline stages or an equal part of one, and stages of %s ranks do not fit pods of %s GPUs. Make one of tensorParallelSize and gpusPerPod a multiple of the other.",
          tensor, ranksPerPod);
    }
    // SGLang does not apply the step between the stages of one pod, so they would interleave.
    if (step > 1 && sizes.pipeline() > 1 && ranksPerPod > tensor) {
      throw invalid(
          "--gpu-id-step %s cannot be combined with several pipeline stages in one pod. Remove it and select GPUs with CUDA_VISIBLE_DEVICES.",
          step);
    }
    // SGLang turns DP attention off when there is one replica.
    boolean attention = sizes.dataParallelAttention() && sizes.data() > 1;
    int keys = attention ? tensor / sizes.data() / sizes.context() : tensor;
    List<Rank> ranks = new ArrayList<>();
    for (int rank = 0; rank < sizes.worldSize(); rank++) {
      int tp = rank % tensor;
      int pp = rank / tensor % sizes.pipeline();
      int dp = attention ? tp / (tensor / sizes.data()) : rank / tensor / sizes.pipeline();
      ranks.add(
          new Rank(rank / ranksPerPod, base + rank % ranksPerPod * step, tp, pp, dp, tp % keys));
    }
    return ranks;
  }

  private static List<Rank> vllm(Parallelism sizes, int ranksPerPod) {
    int stage = sizes.tensor() * sizes.context();
    int replica = stage * sizes.pipeline();
    if (!nest(replica, ranksPerPod)) {
      throw invalid(
          "vLLM gives a pod whole data-parallel replicas or an equal part of one, and replicas of %s ranks do not fit pods of %s GPUs. Make one of tensorParallelSize x pipelineParallelSize and gpusPerPod a multiple of the other.",
          replica, ranksPerPod);
    }
    List<Rank> ranks = new ArrayList<>();
    for (int rank = 0; rank < sizes.worldSize(); rank++) {
      int tp = rank % sizes.tensor();
      int pp = rank % replica / stage;
      ranks.add(new Rank(rank / ranksPerPod, rank % ranksPerPod, tp, pp, rank / replica, tp));
    }
    return ranks;
  }

  private static boolean nest(int a, int b) {
    return a % b == 0 || b % a == 0;
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static Refusal invalid(String format, Object... values) {
    return new Refusal(Reason.InvalidLayout, format.formatted(values));
  }
}
