# Chinese words. en.yaml says what each section is for.

# A text with one of these characters is answered in this language.
letters: 一-鿿

hosts:
  this_machine: 本机
