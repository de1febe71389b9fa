"""From tables and a store to typed rows, before anything is learned."""
