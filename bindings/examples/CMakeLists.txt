# cmake -B build -DCMAKE_PREFIX_PATH=FOLDER_OF_THE_PACKAGE && cmake --build build
cmake_minimum_required(VERSION 3.15)
project(dovetail_examples C)
find_package(dovetail 0.1 REQUIRED)

add_executable(totals totals.c)
target_link_libraries(totals dovetail::dovetail)

add_executable(shuffle shuffle.c)
target_link_libraries(shuffle dovetail::static)
