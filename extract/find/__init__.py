"""What there is to embed: photos, tables, and which photo is of which listing."""
