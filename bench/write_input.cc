// Prints one of the benchmarks' inputs, or with no arguments their names.
#include <iostream>
#include <string>

#include "inputs.h"

int main(int count, char** arguments) {
  for (const ctxfold::bench::Input& input : ctxfold::bench::inputs()) {
    if (count == 1) std::cout << input.name << '\n';
    if (count != 4 || input.name != arguments[1]) continue;
    std::cout << input.generate(std::stoul(arguments[2]), std::stoul(arguments[3]));
    return 0;
  }
  if (count == 1) return 0;
  std::cerr << "Usage: write_input [NAME BYTES SEED]\n";
  return 2;
}
