"""From strings to rows of word vectors."""
