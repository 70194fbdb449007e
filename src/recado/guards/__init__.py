"""All that reads natural language. Code overrules a capable model only on evidence."""
