package dev.rankwire.library;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.hardware.Vendor;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RankDevicesTest {
  private static Pod hooked(String before) {
    return new Pod(before + " vllm serve m -tp 2")
        .rails(Rails.Routed)
        .with(p -> p.perRankEnv = PerRankEnv.PythonHook);
  }

  private static Pod mapped(Pod pod) {
    return pod.rails(Rails.Routed).with(p -> p.perRankEnv = PerRankEnv.VllmNative);
  }

  @Test
  void theHookGetsEachGpusVariablesOverThePodsList() {
    Pod pod = hooked("CUDA_VISIBLE_DEVICES=6,2").with(p -> p.tcpInterface = "eth0");
    assertThat(pod.injected())
        .containsEntry(
            "RANKWIRE_RANK_ENV",
            "{'2':{'UCX_NET_DEVICES':'ib2:1,eth0'},'6':{'UCX_NET_DEVICES':'ib6:1,eth0'}}")
        .containsEntry("UCX_NET_DEVICES", "ib6:1,ib2:1,eth0");
    assertThat(PythonHook.source()).contains("RANKWIRE_RANK_ENV");
  }

  @ParameterizedTest
  @CsvSource({
    ",                                   , /opt/rankwire/python/sitecustomize.py, true",
    "export PYTHONPATH=/app:$PYTHONPATH; , , /opt/rankwire/python/sitecustomize.py, true",
    "export PYTHONPATH=/app;             , , /app/sitecustomize/__init__.py, false",
    ", /app:/opt/rankwire/python/          , /opt/rankwire/python/sitecustomize.py, false",
    ", /data/lib:.:/a.zip:$(X)/b:/app/     , /app/sitecustomize/__init__.py, false",
  })
  void theHookGoesWherePythonWillLook(String script, String path, String file, boolean addsPath) {
    Pod pod = hooked(script == null ? "" : script).with(p -> p.mounts = List.of("/data", "/app2"));
    if (path != null) {
      pod.env("PYTHONPATH", path);
    }
    PythonHook hook = pod.setup().hook().orElseThrow();
    assertThat(hook.mountPath() + "/" + hook.fileName()).isEqualTo(file);
    assertThat(pod.injected().containsKey("PYTHONPATH")).isEqualTo(addsPath);
    assertThat(pod.verdict()).isEqualTo(addsPath ? "Unverified" : "fine");
  }

  @Test
  void refusesWhenTheHookHasNoPlace() {
    for (Pod pod :
        List.of(
            hooked("").env("PYTHONPATH", null), hooked("").with(p -> p.mounts = List.of("/opt")))) {
      assertThat(pod.verdict()).isEqualTo("refused PerRankEnvUnavailable");
    }
  }

  @Test
  void theWrapperNeedsNoPlaceInThePodSpec() {
    Pod pod = hooked("").env("PYTHONPATH", ".").running();
    assertThat(pod.setup().hook()).isPresent();
    assertThat(pod.verdict()).isEqualTo("fine");
    assertThat(hooked("export PYTHONPATH=/app;").running().verdict()).isEqualTo("Unverified");
  }

  @Test
  void theHookNeverOverridesTheUsersDevices() {
    Pod pod = hooked("").env("UCX_NET_DEVICES", "ib0:1");
    assertThat(pod.setup().hook()).isEmpty();
    assertThat(pod.injected()).doesNotContainKeys("RANKWIRE_RANK_ENV", "PYTHONPATH");
    assertThat(pod.verdict()).isEqualTo("PerRankEnvUnavailable");
  }

  @Test
  void vllmsMappingComesWithNoPodWideList() {
    assertThat(mapped(Pod.vllm(2, "")).env("CUDA_VISIBLE_DEVICES", "0,7").injected())
        .containsEntry(
            "VLLM_GPU_NIC_PCIE_MAPPING", "0000:10:00.0=0000:20:00.0,0000:17:00.0=0000:27:00.0")
        .containsEntry("VLLM_NIC_SELECTION_VARS", "UCX_NET_DEVICES:1")
        .doesNotContainKey("UCX_NET_DEVICES");
  }

  @Test
  void vllmsMappingIsRefusedWhereItWouldFailOrDoNothing() {
    assertThat(mapped(Pod.sglang(8, "")).verdict()).isEqualTo("refused InvalidSpec");
    assertThat(mapped(Pod.vllm(8, "")).with(p -> p.vendor = Vendor.AMD).verdict())
        .isEqualTo("refused InvalidSpec");
    assertThat(mapped(Pod.vllm(8, "")).with(p -> p.pci = false).verdict())
        .isEqualTo("refused PerRankEnvUnavailable");
    assertThat(mapped(Pod.vllm(8, "--distributed-executor-backend=ray")).verdict())
        .isEqualTo("refused PerRankEnvUnavailable");
  }
}
