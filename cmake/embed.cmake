# cmake -DFILES=a;b -DNAME=symbol -DOUTPUT=file.c [-DDEFLATE=ON] -P embed.cmake
# Writes the files as one terminated text, without indents and one-line comments. #line keeps their
# names in a compiler's log. DEFLATE compresses the text, and adds SYMBOL_bytes and SYMBOL_length.
set(whole "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(REGEX REPLACE "/\\*[^*\n]*\\*/" "" text "${text}")
  string(REGEX REPLACE "\n +" "\n" text "${text}")
  string(APPEND whole "\n#line 1 \"${name}\"\n${text}")
endforeach()

set(sizes "")
if(DEFLATE)
  file(WRITE ${OUTPUT}.txt "${whole}")
  file(SIZE ${OUTPUT}.txt length)
  file(ARCHIVE_CREATE OUTPUT ${OUTPUT}.gz PATHS ${OUTPUT}.txt FORMAT raw COMPRESSION GZip
       COMPRESSION_LEVEL 9)
  file(READ ${OUTPUT}.gz digits HEX)
  # gzip's header holds the time, and may hold a name.
  string(REPEAT .. 6 time_and_system)
  if(NOT digits MATCHES "^1f8b08(00${time_and_system}|08${time_and_system}([1-9a-f].|0[1-9a-f])*00)")
    message(FATAL_ERROR "${OUTPUT}.gz has a header of an unknown form")
  endif()
  string(LENGTH ${CMAKE_MATCH_0} header_digits)
  string(SUBSTRING ${digits} ${header_digits} -1 digits)
  set(sizes "const unsigned ${NAME}_bytes = sizeof ${NAME}, ${NAME}_length = ${length};\n")
else()
  string(HEX "${whole}" digits)
endif()

string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
string(REPLACE "0x0a," "0x0a,\n" bytes "${bytes}")
file(WRITE ${OUTPUT} "const unsigned char ${NAME}[] = {\n${bytes}0};\n${sizes}")
