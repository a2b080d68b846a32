#include "erelong/cli/command.h"

int main(int argc, char** argv) {
  return erelong::run_command({argv + (argc > 0 ? 1 : 0), argv + argc});
}
