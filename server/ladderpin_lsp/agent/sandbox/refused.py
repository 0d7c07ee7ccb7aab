"""What the guard refuses, with the words for each."""

EVENTS = {
    event: action
    for action, events in {
        "delete a file": "os.remove os.rmdir shutil.rmtree",
        "change a file": "os.mkdir os.rename os.link os.symlink os.chmod os.chown os.chflags "
        "os.truncate os.utime os.setxattr os.removexattr _winapi.CreateJunction",
        "change the registry": "winreg.CreateKey winreg.DeleteKey winreg.DeleteValue "
        "winreg.SetValue winreg.SaveKey winreg.LoadKey",
        "start a process": "subprocess.Popen os.system os.exec os.spawn os.posix_spawn os.fork "
        "os.forkpty os.startfile pty.spawn webbrowser.open _winapi.CreateProcess",
        "send a signal": "os.kill os.killpg signal.pthread_kill _winapi.TerminateProcess",
        "use the network": "socket.bind socket.connect socket.sendto socket.sendmsg "
        "socket.getaddrinfo socket.gethostbyname socket.gethostbyaddr socket.getnameinfo "
        "socket.sethostname syslog.syslog",
        "leave its working folder": "os.chdir",
        "change a resource limit": "resource.setrlimit resource.prlimit",
    }.items()
    for event in events.split()
}
WRITING_ACCESS, OPEN_EXISTING = 0x500D0116, 3
"""For Windows's `CreateFile`: the rights to write, append or delete; not creating or emptying."""
FUNCTIONS = {
    "change a file": {"os": "mkfifo mknod chroot", "_winapi": "CopyFile2", "_curses": "scr_dump"},
    "start a process": {"_posixsubprocess": "fork_exec"},
    "send a signal": {"signal": "alarm setitimer raise_signal"},
    "open a database": {"_dbm": "open", "_gdbm": "open", "_msi": "OpenDatabase FCICreate"},
    "share memory": {"_posixshmem": "shm_open shm_unlink"},
    "open a device": {"ossaudiodev": "open openmixer"},
    # Tcl has commands of its own for files and programs.
    "start Tk": {"_tkinter": "create"},
    # Landlock does not cover the named sockets of a local database.
    "connect to a server": {
        "psycopg2": "connect _connect",
        "psycopg": "connect Connection.connect AsyncConnection.connect",
        "MySQLdb": "connect Connect Connection",
        "mysql.connector": "connect Connect",
        "mariadb": "connect",
        "pyodbc": "connect",
        "pymssql": "connect",
        "oracledb": "connect create_pool",
        "cx_Oracle": "connect",
        "grpc": "insecure_channel secure_channel",
        "pycurl": "Curl",
    },
}
"""By module, the functions that raise no audit event. Each is replaced as it is imported."""
