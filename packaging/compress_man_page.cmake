# CPack runs this before it packs: Debian's manual pages are compressed.
file(GLOB_RECURSE page ${CPACK_TEMPORARY_DIRECTORY}/pmusim.1)
execute_process(COMMAND gzip --best --no-name ${page} COMMAND_ERROR_IS_FATAL ANY)
