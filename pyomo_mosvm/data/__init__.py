"""From a file, a built-in name or arrays to a `Dataset`, and from that to the `Problem` that engines solve."""
