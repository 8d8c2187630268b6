# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_kcheck_global_optspecs
    string join \n h/help V/version
end

function __fish_kcheck_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_kcheck_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_kcheck_using_subcommand
    set -l cmd (__fish_kcheck_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c kcheck -n "__fish_kcheck_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kcheck -n "__fish_kcheck_needs_command" -s V -l version -d 'Print version'
complete -c kcheck -n "__fish_kcheck_needs_command" -f -a "run" -d 'Run a program, and name the call into a GPU runtime that failed, and why'
complete -c kcheck -n "__fish_kcheck_needs_command" -f -a "doctor" -d 'Judge this machine: start its runtimes, and load a kernel on each GPU'
complete -c kcheck -n "__fish_kcheck_needs_command" -f -a "inspect" -d 'Show the targets, kernels and variables in GPU code, and what is wrong with it'
complete -c kcheck -n "__fish_kcheck_needs_command" -f -a "check" -d 'Judge GPU code for a set of GPUs, and fail if it will not load'
complete -c kcheck -n "__fish_kcheck_needs_command" -f -a "load" -d 'Load GPU code through the real runtime, and resolve every kernel and variable'
complete -c kcheck -n "__fish_kcheck_needs_command" -f -a "report" -d 'Write a Markdown attachment for a bug report'
complete -c kcheck -n "__fish_kcheck_needs_command" -f -a "matrix" -d 'Show which GPUs and runtimes each package supports'
complete -c kcheck -n "__fish_kcheck_needs_command" -f -a "init" -d 'Record what these files support today, so that \'check\' holds later builds to it'
complete -c kcheck -n "__fish_kcheck_needs_command" -f -a "show" -d 'Show all that is known of one kernel, with its targets side by side'
complete -c kcheck -n "__fish_kcheck_needs_command" -f -a "size" -d 'Show what fills a library or a package, and what would make it smaller'
complete -c kcheck -n "__fish_kcheck_needs_command" -f -a "diff" -d 'Show what changed between two builds'
complete -c kcheck -n "__fish_kcheck_needs_command" -f -a "extract" -d 'Write the images out, decompressed'
complete -c kcheck -n "__fish_kcheck_needs_command" -f -a "devices" -d 'Show the GPUs and runtime that a check would assume, and where that knowledge came from'
complete -c kcheck -n "__fish_kcheck_needs_command" -f -a "explain" -d 'Explain a rule, or name the causes behind a run-time error or a whole log'
complete -c kcheck -n "__fish_kcheck_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c kcheck -n "__fish_kcheck_using_subcommand run" -l report -d 'Also write a bug report to FILE; - prints it in place of the result' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand run" -l zip -d 'Also write a zip with the report and its JSON' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand run" -l deny -d 'Treat a rule\'s findings, or all warnings, as errors' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand run" -l allow -d 'Turn off a rule, or all warnings' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand run" -l format -d 'The format of the result' -r -f -a "text\t''
json\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand run" -s o -l output -d 'Write the result to FILE; - is standard output' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand run" -l exclude -d 'Leave out the files and folders whose path ends like this, on disk and in packages' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand run" -l max-unpacked -d 'The largest unpacked size [default: 1 GiB plus 256 times its size]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand run" -l max-depth -d 'The deepest that containers may nest' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand run" -l max-entries -d 'The most members, bundles and images in one input file' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand run" -l with-images -d 'Put the code that failed into the zip'
complete -c kcheck -n "__fish_kcheck_using_subcommand run" -l all -d 'Also show the notes and the rest of each long list and, in a pipe, whole names'
complete -c kcheck -n "__fish_kcheck_using_subcommand run" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kcheck -n "__fish_kcheck_using_subcommand doctor" -l deny -d 'Treat a rule\'s findings, or all warnings, as errors' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand doctor" -l allow -d 'Turn off a rule, or all warnings' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand doctor" -l format -d 'The format of the result' -r -f -a "text\t''
json\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand doctor" -s o -l output -d 'Write the result to FILE; - is standard output' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand doctor" -l strict -d 'Also fail if the verdict is unknown, because something was not read, judged or tried'
complete -c kcheck -n "__fish_kcheck_using_subcommand doctor" -l all -d 'Also show the notes and the rest of each long list and, in a pipe, whole names'
complete -c kcheck -n "__fish_kcheck_using_subcommand doctor" -s h -l help -d 'Print help'
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l sort -d 'Order the lists; the largest numbers and the lowest occupancy come first' -r -f -a "name\t''
size\t''
registers\t''
spills\t''
scalar-spills\t''
lds\t''
scratch\t''
occupancy\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l limit -d 'The most rows in a list; 0 is all [default: 40 on a terminal, otherwise all]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l target -d 'Only the code for this target; gfx90a selects gfx90a:xnack- too' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l name -d 'Only the kernels and variables whose name contains this text' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l block-size -d 'The threads in a block [default: the kernel\'s launch bound, or else the size with the best occupancy]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l dynamic-shared -d 'The shared memory (LDS) that each block is given at launch' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l gpu -d 'A GPU to judge by, such as gfx90a:xnack-, sm_90, dg2 or \'RX 7900 XTX\'; repeat it or give a list' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l system -l rocminfo -d 'Take the GPUs from any text that names them; - is standard input' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l runtime -d 'The oldest runtime to support, such as rocm-6.2, cuda-12.4 or driver-550' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l format -d 'The format of the result' -r -f -a "text\t''
json\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -s o -l output -d 'Write the result to FILE; - is standard output' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l exclude -d 'Leave out the files and folders whose path ends like this, on disk and in packages' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l max-unpacked -d 'The largest unpacked size [default: 1 GiB plus 256 times its size]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l max-depth -d 'The deepest that containers may nest' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l max-entries -d 'The most members, bundles and images in one input file' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l kernels -d 'List kernels: arguments, registers, spills, shared memory, scratch, code size and occupancy'
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l variables -d 'List device variables'
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l tree -d 'Show how the containers nest'
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l mangled -d 'List names as they are stored'
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l no-detect -d 'Do not look at this machine\'s GPUs'
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -l all -d 'Also show the notes and the rest of each long list and, in a pipe, whole names'
complete -c kcheck -n "__fish_kcheck_using_subcommand inspect" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l baseline -d 'Leave out the findings that FILE records' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l write-baseline -d 'Record the present errors and warnings in FILE, and so accept them' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l gpu -d 'A GPU to judge by, such as gfx90a:xnack-, sm_90, dg2 or \'RX 7900 XTX\'; repeat it or give a list' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l system -l rocminfo -d 'Take the GPUs from any text that names them; - is standard input' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l runtime -d 'The oldest runtime to support, such as rocm-6.2, cuda-12.4 or driver-550' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l deny -d 'Treat a rule\'s findings, or all warnings, as errors' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l allow -d 'Turn off a rule, or all warnings' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l max-name-length -d 'Fail if a kernel or variable has a name longer than this' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l config -d 'Use FILE, not the nearest kcheck.toml or pyproject.toml' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l format -d 'The format of the result' -r -f -a "text\t''
json\t''
sarif\t''
junit\t''
github\t''
markdown\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -s o -l output -d 'Write the result to FILE; - is standard output' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l exclude -d 'Leave out the files and folders whose path ends like this, on disk and in packages' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l max-unpacked -d 'The largest unpacked size [default: 1 GiB plus 256 times its size]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l max-depth -d 'The deepest that containers may nest' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l max-entries -d 'The most members, bundles and images in one input file' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l quick -d 'Unpack only the code that the GPUs would get'
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l deps -d 'Also read the libraries that each input links, as is always done for a program that is named'
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l no-detect -d 'Do not look at this machine\'s GPUs'
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l strict -d 'Also fail if the verdict is unknown, because something was not read, judged or tried'
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l no-config -d 'Use no config'
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -l all -d 'Also show the notes and the rest of each long list and, in a pipe, whole names'
complete -c kcheck -n "__fish_kcheck_using_subcommand check" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l gpu -d 'Only local GPUs of this kind [default: one of each kind]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l backend -d 'The runtime to load with [default: by the image]' -r -f -a "hip\t''
cuda\t''
level-zero\t''
opencl\t''
vulkan\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l library -d 'The runtime\'s library [default: from LD_LIBRARY_PATH, ROCM_PATH or the usual places]' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l device -d 'Only the GPU that the runtime gives this number' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l timeout -d 'How long one step may take before it counts as a hang' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l deny -d 'Treat a rule\'s findings, or all warnings, as errors' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l allow -d 'Turn off a rule, or all warnings' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l max-name-length -d 'Fail if a kernel or variable has a name longer than this' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l config -d 'Use FILE, not the nearest kcheck.toml or pyproject.toml' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l format -d 'The format of the result' -r -f -a "text\t''
json\t''
sarif\t''
junit\t''
github\t''
markdown\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -s o -l output -d 'Write the result to FILE; - is standard output' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l exclude -d 'Leave out the files and folders whose path ends like this, on disk and in packages' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l max-unpacked -d 'The largest unpacked size [default: 1 GiB plus 256 times its size]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l max-depth -d 'The deepest that containers may nest' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l max-entries -d 'The most members, bundles and images in one input file' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l host -d 'Start the GPU, then open the libraries in order and resolve what they register. This RUNS their constructors'
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l force -d 'Also hand the runtime what kcheck expects it to refuse: other GPUs\' code and unlinked code'
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l deps -d 'Also read the libraries that each input links, as is always done for a program that is named'
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l strict -d 'Also fail if the verdict is unknown, because something was not read, judged or tried'
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l no-config -d 'Use no config'
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -l all -d 'Also show the notes and the rest of each long list and, in a pipe, whole names'
complete -c kcheck -n "__fish_kcheck_using_subcommand load" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l format -d 'The format of the result' -r -f -a "markdown\t''
json\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -s o -l output -d 'Write the result to FILE; - is standard output' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l zip -d 'Also write a zip with the report and its JSON' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l gpu -d 'A GPU to judge by, such as gfx90a:xnack-, sm_90, dg2 or \'RX 7900 XTX\'; repeat it or give a list' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l system -l rocminfo -d 'Take the GPUs from any text that names them; - is standard input' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l runtime -d 'The oldest runtime to support, such as rocm-6.2, cuda-12.4 or driver-550' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l backend -d 'The runtime to load with [default: by the image]' -r -f -a "hip\t''
cuda\t''
level-zero\t''
opencl\t''
vulkan\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l library -d 'The runtime\'s library [default: from LD_LIBRARY_PATH, ROCM_PATH or the usual places]' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l device -d 'Only the GPU that the runtime gives this number' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l timeout -d 'How long one step may take before it counts as a hang' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l exclude -d 'Leave out the files and folders whose path ends like this, on disk and in packages' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l max-unpacked -d 'The largest unpacked size [default: 1 GiB plus 256 times its size]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l max-depth -d 'The deepest that containers may nest' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l max-entries -d 'The most members, bundles and images in one input file' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l load -d 'Also load the code on this machine\'s GPUs, as the options under "Runtime" say'
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l hide-names -d 'Replace symbol names with stable hashes, and leave out the runtime\'s logs'
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l with-images -d 'Put the code that failed into the zip'
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l deps -d 'Also read the libraries that each input links, as is always done for a program that is named'
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -l no-detect -d 'Do not look at this machine\'s GPUs'
complete -c kcheck -n "__fish_kcheck_using_subcommand report" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kcheck -n "__fish_kcheck_using_subcommand matrix" -l config -d 'Use FILE, not the nearest kcheck.toml or pyproject.toml' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand matrix" -l format -d 'The format of the result' -r -f -a "text\t''
json\t''
markdown\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand matrix" -s o -l output -d 'Write the result to FILE; - is standard output' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand matrix" -l exclude -d 'Leave out the files and folders whose path ends like this, on disk and in packages' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand matrix" -l max-unpacked -d 'The largest unpacked size [default: 1 GiB plus 256 times its size]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand matrix" -l max-depth -d 'The deepest that containers may nest' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand matrix" -l max-entries -d 'The most members, bundles and images in one input file' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand matrix" -l no-config -d 'Use no config'
complete -c kcheck -n "__fish_kcheck_using_subcommand matrix" -l all -d 'Also show the notes and the rest of each long list and, in a pipe, whole names'
complete -c kcheck -n "__fish_kcheck_using_subcommand matrix" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kcheck -n "__fish_kcheck_using_subcommand init" -s o -l output -d 'Write the config to FILE; - is standard output [default: kcheck.toml]' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand init" -l exclude -d 'Leave out the files and folders whose path ends like this, on disk and in packages' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand init" -l max-unpacked -d 'The largest unpacked size [default: 1 GiB plus 256 times its size]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand init" -l max-depth -d 'The deepest that containers may nest' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand init" -l max-entries -d 'The most members, bundles and images in one input file' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand init" -l update -d 'Bring the record up to date, in the nearest config or that of -o, and keep all else in it'
complete -c kcheck -n "__fish_kcheck_using_subcommand init" -l pyproject -d 'Print it as the table [tool.kcheck] of a pyproject.toml'
complete -c kcheck -n "__fish_kcheck_using_subcommand init" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kcheck -n "__fish_kcheck_using_subcommand show" -l target -d 'Only the code for this target; gfx90a selects gfx90a:xnack- too' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand show" -l loaded-at -d 'Where the code object was loaded, if the address is in a process\'s memory' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand show" -l block-size -d 'The threads in a block [default: the kernel\'s launch bound, or else the size with the best occupancy]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand show" -l dynamic-shared -d 'The shared memory (LDS) that each block is given at launch' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand show" -l format -d 'The format of the result' -r -f -a "text\t''
json\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand show" -s o -l output -d 'Write the result to FILE; - is standard output' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand show" -l exclude -d 'Leave out the files and folders whose path ends like this, on disk and in packages' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand show" -l max-unpacked -d 'The largest unpacked size [default: 1 GiB plus 256 times its size]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand show" -l max-depth -d 'The deepest that containers may nest' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand show" -l max-entries -d 'The most members, bundles and images in one input file' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand show" -l disassemble -d 'List its instructions, with llvm-objdump, nvdisasm or spirv-dis'
complete -c kcheck -n "__fish_kcheck_using_subcommand show" -l all -d 'Also show the notes and the rest of each long list and, in a pipe, whole names'
complete -c kcheck -n "__fish_kcheck_using_subcommand show" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kcheck -n "__fish_kcheck_using_subcommand size" -l by -d 'What each row stands for' -r -f -a "target\t'The code for one target'
file\t'One library or code object'
section\t'The ELF sections of one name, such as debug information'
family\t'The machine code of all instances of one template'"
complete -c kcheck -n "__fish_kcheck_using_subcommand size" -l keep -d 'Estimate a build for only these GPUs, named as for \'check --gpu\'' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand size" -l limit -d 'Say which steps bring the files within this size, such as 100MB, or PyPI\'s 100MiB' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand size" -l format -d 'The format of the result' -r -f -a "text\t''
json\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand size" -s o -l output -d 'Write the result to FILE; - is standard output' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand size" -l exclude -d 'Leave out the files and folders whose path ends like this, on disk and in packages' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand size" -l max-unpacked -d 'The largest unpacked size [default: 1 GiB plus 256 times its size]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand size" -l max-depth -d 'The deepest that containers may nest' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand size" -l max-entries -d 'The most members, bundles and images in one input file' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand size" -l all -d 'Also show the notes and the rest of each long list and, in a pipe, whole names'
complete -c kcheck -n "__fish_kcheck_using_subcommand size" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kcheck -n "__fish_kcheck_using_subcommand diff" -l fail-on -d 'Exit with 1 on this kind of change. A number, such as spills, counts only if it got worse; regression means any change for the worse' -r -f -a "any\t''
regression\t''
target-lost\t''
target-gained\t''
runtime\t''
kernel-lost\t''
kernel-gained\t''
variable-lost\t''
variable-gained\t''
template-arguments\t''
arguments\t''
variable-size\t''
launch-bound\t''
wave-size\t''
occupancy\t''
spills\t''
scalar-spills\t''
scratch\t''
shared-memory\t''
registers\t''
code-size\t''
code\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand diff" -l threshold -d 'Let a number get worse by this much, as in 10%, registers=8 or code-size=4KiB' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand diff" -l target -d 'Only the code for this target; gfx90a selects gfx90a:xnack- too' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand diff" -l name -d 'Only the kernels and variables whose name contains this text' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand diff" -l block-size -d 'The threads in a block [default: the kernel\'s launch bound, or else the size with the best occupancy]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand diff" -l dynamic-shared -d 'The shared memory (LDS) that each block is given at launch' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand diff" -l format -d 'The format of the result' -r -f -a "text\t''
json\t''
markdown\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand diff" -s o -l output -d 'Write the result to FILE; - is standard output' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand diff" -l exclude -d 'Leave out the files and folders whose path ends like this, on disk and in packages' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand diff" -l max-unpacked -d 'The largest unpacked size [default: 1 GiB plus 256 times its size]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand diff" -l max-depth -d 'The deepest that containers may nest' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand diff" -l max-entries -d 'The most members, bundles and images in one input file' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand diff" -l disassemble -d 'List the instructions that changed in one kernel, with llvm-objdump or nvdisasm'
complete -c kcheck -n "__fish_kcheck_using_subcommand diff" -l all -d 'Also show the notes and the rest of each long list and, in a pipe, whole names'
complete -c kcheck -n "__fish_kcheck_using_subcommand diff" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kcheck -n "__fish_kcheck_using_subcommand extract" -s o -l output -d 'The folder to write into; it is made if need be' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand extract" -l format -d 'The format of the list of files' -r -f -a "text\t''
json\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand extract" -l target -d 'Only the code for this target; gfx90a selects gfx90a:xnack- too' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand extract" -l name -d 'Only the kernels and variables whose name contains this text' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand extract" -l exclude -d 'Leave out the files and folders whose path ends like this, on disk and in packages' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand extract" -l max-unpacked -d 'The largest unpacked size [default: 1 GiB plus 256 times its size]' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand extract" -l max-depth -d 'The deepest that containers may nest' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand extract" -l max-entries -d 'The most members, bundles and images in one input file' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand extract" -l force -d 'Replace files that are there already'
complete -c kcheck -n "__fish_kcheck_using_subcommand extract" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kcheck -n "__fish_kcheck_using_subcommand devices" -l gpu -d 'A GPU to judge by, such as gfx90a:xnack-, sm_90, dg2 or \'RX 7900 XTX\'; repeat it or give a list' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand devices" -l system -l rocminfo -d 'Take the GPUs from any text that names them; - is standard input' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand devices" -l runtime -d 'The oldest runtime to support, such as rocm-6.2, cuda-12.4 or driver-550' -r
complete -c kcheck -n "__fish_kcheck_using_subcommand devices" -l config -d 'Use FILE, not the nearest kcheck.toml or pyproject.toml' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand devices" -l format -d 'The format of the result' -r -f -a "text\t''
json\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand devices" -s o -l output -d 'Write the result to FILE; - is standard output' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand devices" -l no-detect -d 'Do not look at this machine\'s GPUs'
complete -c kcheck -n "__fish_kcheck_using_subcommand devices" -l no-config -d 'Use no config'
complete -c kcheck -n "__fish_kcheck_using_subcommand devices" -l all -d 'Also show the notes and the rest of each long list and, in a pipe, whole names'
complete -c kcheck -n "__fish_kcheck_using_subcommand devices" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c kcheck -n "__fish_kcheck_using_subcommand explain" -l format -d 'The format of the result' -r -f -a "text\t''
json\t''"
complete -c kcheck -n "__fish_kcheck_using_subcommand explain" -s o -l output -d 'Write the result to FILE; - is standard output' -r -F
complete -c kcheck -n "__fish_kcheck_using_subcommand explain" -l all -d 'Also show the notes and the rest of each long list and, in a pipe, whole names'
complete -c kcheck -n "__fish_kcheck_using_subcommand explain" -s h -l help -d 'Print help'
complete -c kcheck -n "__fish_kcheck_using_subcommand help; and not __fish_seen_subcommand_from run doctor inspect check load report matrix init show size diff extract devices explain help" -f -a "run" -d 'Run a program, and name the call into a GPU runtime that failed, and why'
complete -c kcheck -n "__fish_kcheck_using_subcommand help; and not __fish_seen_subcommand_from run doctor inspect check load report matrix init show size diff extract devices explain help" -f -a "doctor" -d 'Judge this machine: start its runtimes, and load a kernel on each GPU'
complete -c kcheck -n "__fish_kcheck_using_subcommand help; and not __fish_seen_subcommand_from run doctor inspect check load report matrix init show size diff extract devices explain help" -f -a "inspect" -d 'Show the targets, kernels and variables in GPU code, and what is wrong with it'
complete -c kcheck -n "__fish_kcheck_using_subcommand help; and not __fish_seen_subcommand_from run doctor inspect check load report matrix init show size diff extract devices explain help" -f -a "check" -d 'Judge GPU code for a set of GPUs, and fail if it will not load'
complete -c kcheck -n "__fish_kcheck_using_subcommand help; and not __fish_seen_subcommand_from run doctor inspect check load report matrix init show size diff extract devices explain help" -f -a "load" -d 'Load GPU code through the real runtime, and resolve every kernel and variable'
complete -c kcheck -n "__fish_kcheck_using_subcommand help; and not __fish_seen_subcommand_from run doctor inspect check load report matrix init show size diff extract devices explain help" -f -a "report" -d 'Write a Markdown attachment for a bug report'
complete -c kcheck -n "__fish_kcheck_using_subcommand help; and not __fish_seen_subcommand_from run doctor inspect check load report matrix init show size diff extract devices explain help" -f -a "matrix" -d 'Show which GPUs and runtimes each package supports'
complete -c kcheck -n "__fish_kcheck_using_subcommand help; and not __fish_seen_subcommand_from run doctor inspect check load report matrix init show size diff extract devices explain help" -f -a "init" -d 'Record what these files support today, so that \'check\' holds later builds to it'
complete -c kcheck -n "__fish_kcheck_using_subcommand help; and not __fish_seen_subcommand_from run doctor inspect check load report matrix init show size diff extract devices explain help" -f -a "show" -d 'Show all that is known of one kernel, with its targets side by side'
complete -c kcheck -n "__fish_kcheck_using_subcommand help; and not __fish_seen_subcommand_from run doctor inspect check load report matrix init show size diff extract devices explain help" -f -a "size" -d 'Show what fills a library or a package, and what would make it smaller'
complete -c kcheck -n "__fish_kcheck_using_subcommand help; and not __fish_seen_subcommand_from run doctor inspect check load report matrix init show size diff extract devices explain help" -f -a "diff" -d 'Show what changed between two builds'
complete -c kcheck -n "__fish_kcheck_using_subcommand help; and not __fish_seen_subcommand_from run doctor inspect check load report matrix init show size diff extract devices explain help" -f -a "extract" -d 'Write the images out, decompressed'
complete -c kcheck -n "__fish_kcheck_using_subcommand help; and not __fish_seen_subcommand_from run doctor inspect check load report matrix init show size diff extract devices explain help" -f -a "devices" -d 'Show the GPUs and runtime that a check would assume, and where that knowledge came from'
complete -c kcheck -n "__fish_kcheck_using_subcommand help; and not __fish_seen_subcommand_from run doctor inspect check load report matrix init show size diff extract devices explain help" -f -a "explain" -d 'Explain a rule, or name the causes behind a run-time error or a whole log'
complete -c kcheck -n "__fish_kcheck_using_subcommand help; and not __fish_seen_subcommand_from run doctor inspect check load report matrix init show size diff extract devices explain help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
