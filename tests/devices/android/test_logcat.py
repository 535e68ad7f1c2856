from assetgen.devices.android.logcat import crash_report

LOG = """\
--------- beginning of crash
03-01 10:00:00.000   411   411 F libc    : Fatal signal 6 (SIGABRT) in tid 411
03-01 10:00:05.000  4110  4110 F libc    : Fatal signal 11 (SIGSEGV), code 1, fault addr 0x0
03-01 10:00:05.100    90    90 F DEBUG   : *** *** *** *** *** *** *** ***
03-01 10:00:05.100    90    90 F DEBUG   : pid: 4110, tid: 4110, name: main  >>> app_process <<<
03-01 10:00:05.100    90    90 F DEBUG   :     x0  0000000000000000  x1  0000007fd3c1a2b0
03-01 10:00:05.100   777   777 E AndroidRuntime: FATAL EXCEPTION: main
03-01 10:00:05.100    90    90 F DEBUG   :
03-01 10:00:05.100    90    90 F DEBUG   : backtrace:
03-01 10:00:05.100    90    90 F DEBUG   :     #00 pc 00000000004a2f10  libpytorch_jni_lite.so (at::sum)
03-01 10:00:09.000    90    90 F DEBUG   : *** *** *** *** *** *** *** ***
03-01 10:00:09.000    90    90 F DEBUG   : pid: 41100, tid: 41100, name: other  >>> other <<<
"""


def test_the_report_has_one_process_and_no_registers():
    assert crash_report(LOG, 4110).splitlines() == [
        "Fatal signal 11 (SIGSEGV), code 1, fault addr 0x0",
        "pid: 4110, tid: 4110, name: main  >>> app_process <<<",
        "backtrace:",
        "    #00 pc 00000000004a2f10  libpytorch_jni_lite.so (at::sum)",
    ]


def test_a_process_that_left_no_report_gets_no_other():
    assert crash_report(LOG, 41) == ""
