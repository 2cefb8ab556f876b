package dev.rankwire.hardware;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A RoCE NIC's port as a container sees it.
 *
 * @param gids the slots in use, by rising index; they may be the host's or other pods'
 * @param mtu the RDMA MTU that ibv_devinfo calls active_mtu, 256 to 4096; null if the container
 *     cannot see the port's network interface
 */
public record RocePort(String nic, List<Gid> gids, @Nullable Integer mtu) {}
