package dev.rankwire;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rankwire.api.EngineName;
import dev.rankwire.api.GpuVendor;
import dev.rankwire.api.InferenceTopologySpec;
import dev.rankwire.api.LibraryName;
import dev.rankwire.api.LibraryUse;
import dev.rankwire.api.LinkDistance;
import dev.rankwire.api.LinkType;
import dev.rankwire.hardware.Distance;
import dev.rankwire.hardware.LinkLayer;
import dev.rankwire.hardware.Vendor;
import dev.rankwire.library.Library;
import dev.rankwire.library.LibraryState;
import dev.rankwire.library.NicScope;
import dev.rankwire.library.PerRankEnv;
import dev.rankwire.library.Rails;
import dev.rankwire.plan.Engine;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The resource types' enums are matched to the inner ones by name. */
class EnumsTest {
  static Stream<Arguments> twins() {
    return Stream.of(
        Arguments.of(LibraryName.class, Library.class),
        Arguments.of(LibraryUse.class, LibraryState.class),
        Arguments.of(GpuVendor.class, Vendor.class),
        Arguments.of(LinkDistance.class, Distance.class),
        Arguments.of(LinkType.class, LinkLayer.class),
        Arguments.of(InferenceTopologySpec.NicScope.class, NicScope.class),
        Arguments.of(InferenceTopologySpec.PerRankEnv.class, PerRankEnv.class),
        Arguments.of(InferenceTopologySpec.Rails.class, Rails.class));
  }

  private static List<String> names(Class<? extends Enum<?>> type) {
    return Stream.of(type.getEnumConstants()).map(Enum::name).toList();
  }

  @ParameterizedTest
  @MethodSource("twins")
  void bothHaveTheSameConstants(Class<? extends Enum<?>> api, Class<? extends Enum<?>> inner) {
    assertThat(names(inner)).containsExactlyInAnyOrderElementsOf(names(api));
  }

  @Test
  void everyEngineThatCanBeDeclaredIsKnown() {
    assertThat(names(Engine.class)).containsAll(names(EngineName.class));
  }
}
