# cmake -DFILES=a;b -DNAME=symbol -DOUTPUT=file.c -P embed.cmake
# Writes the files as one terminated text, without indents and one-line comments. #line keeps their
# names in a compiler's log.
set(digits "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  string(HEX "\n#line 1 \"${name}\"\n" heading)
  file(READ ${path} text)
  string(REGEX REPLACE "/\\*[^*\n]*\\*/" "" text "${text}")
  string(REGEX REPLACE "\n +" "\n" text "${text}")
  string(HEX "${text}" content)
  string(APPEND digits ${heading} ${content})
endforeach()
string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
string(REPLACE "0x0a," "0x0a,\n" bytes "${bytes}")
file(WRITE ${OUTPUT} "const unsigned char ${NAME}[] = {\n${bytes}0};\n")
