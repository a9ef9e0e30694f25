# Read by ctest: registers NAME/large if the file `stem` has cases tagged [.large].
function(add_if_large name stem program)
  set(command ${emulator} "${program}" --filenames-as-tags "[#${stem}][large]")
  execute_process(COMMAND ${command} --list-tests OUTPUT_VARIABLE listing)
  if(NOT listing MATCHES "\n0 matching test cases")
    add_test(${name}/large ${command})
    set_tests_properties(${name}/large PROPERTIES LABELS large FAIL_REGULAR_EXPRESSION "No test cases matched")
  endif()
endfunction()
