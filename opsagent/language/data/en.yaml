# English words, read by language/vocabulary.py. A list is one text with commas between its entries.
# Another language is a file beside this one, with those of these sections that it has words for.

hosts:
  this_machine: this machine
