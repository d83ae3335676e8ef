"""How a TypeScript or JavaScript project uses its packages."""
