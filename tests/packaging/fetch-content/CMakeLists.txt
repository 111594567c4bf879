cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES ${LANGUAGE})

add_executable(app ${SOURCE})
include(FetchContent)
FetchContent_Declare(nnpool GIT_REPOSITORY ${NNPOOL_URL} GIT_TAG ${NNPOOL_COMMIT})
FetchContent_MakeAvailable(nnpool)
target_link_libraries(app PRIVATE nnpool::nnpool)

add_executable(app_shared EXCLUDE_FROM_ALL ${SOURCE})
target_link_libraries(app_shared PRIVATE nnpool::shared)
