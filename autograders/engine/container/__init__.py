"""Workers in a Docker or Podman container, for machines with no fence of their own."""
