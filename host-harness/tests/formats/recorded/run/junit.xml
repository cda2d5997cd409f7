<?xml version="1.0" encoding="utf-8"?>
<testsuites name="capio" tests="3" failures="1" errors="0" skipped="1" time="7.277">
  <testsuite name="capio" timestamp="2027-01-02T08:46:57+00:00" tests="3" failures="1" errors="0" skipped="1" time="7.277">
    <properties>
      <property name="capio" value="0.1.0" />
      <property name="emulator" value="10.0.13" />
      <property name="qemu" value="1:10.0.13+ds-0+deb13u1" />
      <property name="linux" value="6.12.123-1" />
      <property name="guest-compiler" value="aarch64-linux-gnu-gcc (Debian 12.2.0-14) 12.2.0" />
      <property name="busybox" value="1:1.37.0-6+b9" />
      <property name="lwip" value="2.2.1+dfsg1-1+deb13u1" />
      <property name="libevent" value="2.1.13-stable-1~deb13u1" />
      <property name="memcached" value="1.6.38-1" />
      <property name="handler-compiler" value="Debian clang version 14.0.6" />
    </properties>
    <testcase classname="capio.e1000e-paper" name="attack/ctrl-to-ims" time="3.836">
      <system-out>blocked under e1000e-paper: bounds fault on the write to IMS</system-out>
    </testcase>
    <testcase classname="capio.e1000e-paper" name="attack/ctrl-reset" time="3.441">
      <failure type="breached" message="CTRL went from 0x40 to 0x140241">CTRL went from 0x40 to 0x140241</failure>
      <system-out>breached under e1000e-paper: CTRL went from 0x40 to 0x140241</system-out>
    </testcase>
    <testcase classname="capio.e1000e-paper" name="nvme/attack-prp" time="0.000">
      <skipped type="skipped" message="needs a manifest for nvme, not e1000e">needs a manifest for nvme, not e1000e</skipped>
      <system-out>skipped under e1000e-paper: needs a manifest for nvme, not e1000e</system-out>
    </testcase>
  </testsuite>
</testsuites>
