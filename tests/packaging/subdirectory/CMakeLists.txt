cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES ${LANGUAGE})

add_executable(app ${SOURCE})
add_subdirectory(nnpool)
target_link_libraries(app PRIVATE nnpool::nnpool)

add_executable(app_shared EXCLUDE_FROM_ALL ${SOURCE})
target_link_libraries(app_shared PRIVATE nnpool::shared)
