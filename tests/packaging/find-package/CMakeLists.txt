cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES ${LANGUAGE})

find_package(nnpool 1.0 REQUIRED)
add_executable(app ${SOURCE})
target_link_libraries(app PRIVATE nnpool::nnpool)

add_executable(app_shared ${SOURCE})
target_link_libraries(app_shared PRIVATE nnpool::shared)
